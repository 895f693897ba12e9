"""Memory: predicting it, running out of it, finding its edge, and keeping it flat."""

import json
import re
import subprocess
import sys

import pytest

GRID = ("-p", 48, 48, 48)
SHORTAGE = r"rank \d+ .* phase \w+, level \d+: wanted .*B .*B free"
# A child starts with its parent's resident size, so a small parent takes the measure.
RESIDENT = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def peak(report):
    return report["memory"]["peak_bytes"]


def test_the_peak_is_what_a_run_needs(run):
    needed = peak(run(*GRID).report)
    run(*GRID, "--no-fallback", "--arena", int(1.02 * needed))
    for share in (0.04 * k for k in range(1, 21)):
        report = run(*GRID, "--no-fallback", "--arena", int(share * needed), code=4).report
        assert report["status"] == "out_of_memory"
        assert re.search(SHORTAGE, report["message"])
        assert report["memory"]["arena_bytes"] == int(share * needed) >= peak(report)


@pytest.mark.parametrize(
    ("line", "megabytes"),
    [("--no-fallback", 1), ("-p 64 64 64", 4), ("--precond classical --aggressive-levels 0", 4)],
)
def test_one_rank_of_four_is_short(command, line, megabytes):
    line = (*GRID, *line.split(), "--share-gpu")
    words = [
        *command(*line, ranks=2),
        ":",
        *command(*line, "--arena", f"{megabytes}MB")[1:],
        ":",
        *command(*line)[1:],
    ]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 4
    assert len(re.findall(SHORTAGE, done.stderr)) == 1
    assert "rank 2" in done.stderr
    assert "an --arena of" in done.stderr
    shown = re.search(
        rf"Peak +(\S+) (\w*)B of the arena's {megabytes}.00 MB on rank 2", done.stdout
    )
    assert float(shown[1]) * {"": 1e-6, "k": 1e-3, "M": 1}[shown[2]] <= megabytes


@pytest.mark.parametrize("named", [(), ("--precond", "amg")])
def test_a_grid_that_amg_cannot_fit_is_advised_structured(run, named):
    arena = ("--arena", int(1.05 * peak(run(*GRID, "--precond", "structured").report)))
    report = run(*GRID, *arena, *named, "-r", 2, code=4).report
    assert report["config"]["precond"] != "structured"
    assert "--precond structured" in report["message"]
    assert not any("structured" in fallback for fallback in report["fallbacks"])
    run(*GRID, *arena, "--precond", "structured")


@pytest.mark.parametrize("choice", ["--selector pmis", "--smoother l1-jacobi", "--plain-levels 0"])
def test_a_chosen_method_is_not_changed(run, choice):
    report = run(*GRID, *choice.split(), "--arena", "8MB", code=4).report
    assert report["fallbacks"] == []


def test_no_memory_makes_room_for_too_many_rows(run):
    dry = ("-p", 1400, 1400, 1400, "--dry-run", "--arena", "900GB", "--ranks")
    assert [run(*dry, ranks).report["memory"]["fits"] for ranks in (1, 2)] == [False, True]
    message = run("-p", 2000, 2000, 2000, "--arena", "1GB", code=4).report["message"]
    assert "--arena of" not in message and message.endswith("as much memory each")


def test_a_hopeless_size_touches_nothing(run):
    report = run("-p", 20000, 20000, 20000, ranks=2, code=4).report
    assert report["unknowns"] == 20000**3
    assert peak(report) < 1e6


def test_one_level_takes_linear_memory(run):
    report = run("-p", 40, 40, 40, "--max-levels", 1, "--arena", "256MiB", "--no-fallback").report
    assert len(report["levels"]) == 1
    assert peak(report) < 400 * report["unknowns"]


def test_a_basis_is_held_to_what_fits(run):
    line = (*GRID, "--solver", "fgmres", "--restart", 100, "--selector", "mis2")
    free = run(*line).report
    enough = peak(free) + 8 * free["unknowns"]
    assert run(*line, "--arena", enough, "--no-fallback").report["iterations"] == free["iterations"]
    short = enough - 8 * free["unknowns"] * free["iterations"] // 2
    assert "restart" in " ".join(run(*line, "--arena", short).report["fallbacks"])
    run(*line, "--arena", short, "--no-fallback", code=4)


@pytest.mark.parametrize(
    ("n", "key", "count"),
    [(674, "nonzeros", 2140548512), (675, "nonzeros", 2150094375), (1291, "unknowns", 2151685171)],
)
def test_dry_runs_count_in_64_bits(run, n, key, count):
    report = run("-p", n, n, n, "--dry-run", "--backend", "cuda", "--arena", "80GB").report
    assert (report["status"], report[key]) == ("dry_run", count)
    assert report["memory"]["predicted_bytes"] > 8 * n**3
    assert report["memory"]["arena_bytes"] == 80e9


@pytest.fixture
def measure(command, tmp_path):
    """Gives the report and the largest resident size of one CPU rank with no launcher."""

    def launch(*arguments):
        report = tmp_path / "measured.json"
        words = command(*arguments, "--backend", "cpu", "-q", "--json", report)[3:]
        kibibytes = subprocess.check_output([sys.executable, "-c", RESIDENT, *words], timeout=300)
        return json.loads(report.read_text()), 1024 * int(kibibytes)

    return launch


def test_the_peak_is_the_resident_size_and_is_predicted(run, measure):
    _, overhead = measure("-p", 4, 4, 4)
    report, resident = measure("-p", 128, 128, 128, "--tol", 0.5)
    assert abs(resident - overhead - peak(report)) <= 0.05 * peak(report) + 8e6
    dry = run("-p", 128, 128, 128, "--dry-run", "--backend", "cpu").report
    assert dry["memory"]["predicted_bytes"] == pytest.approx(peak(report), rel=0.1)


@pytest.mark.parametrize(
    ("line", "ranks"), [("--precond structured", 2), ("--coeff lognormal:1", 2)]
)
def test_a_dry_run_predicts_the_peak(run, line, ranks):
    problem = ("-p", 128, 128, 128, *line.split())
    real = run(*problem, "--max-iters", 1, "--share-gpu", ranks=ranks, code=3).report
    dry = run(*problem, "--dry-run", "--ranks", ranks).report
    assert dry["memory"]["predicted_bytes"] == pytest.approx(peak(real), rel=0.1)


@pytest.mark.parametrize(("precond", "ranks"), [("auto", 2), ("structured", 1)])
def test_find_max_finds_the_edge(run, precond, ranks):
    line = ("--arena", "6MB", "--precond", precond)
    result = run("--find-max", *line, ranks=ranks)
    report = result.report
    n = report["find_max"]["n"]
    assert (report["status"], report["grid"], report["fallbacks"]) == ("converged", [n] * 3, [])
    assert result.stdout.count("Try") == len(report["find_max"]["tries"]) < 12
    assert peak(run("-p", n, n, n, *line, "--no-fallback", ranks=ranks).report) == peak(report)
    run("-p", n + 1, n + 1, n + 1, *line, "--no-fallback", ranks=ranks, code=4)


@pytest.mark.parametrize("how", [(), ("--dry-run",)])
def test_find_max_with_no_room_at_all(run, how):
    assert run("--find-max", *how, "--arena", 16, code=4).report["find_max"]["n"] is None


@pytest.mark.parametrize("precond", ["amg", "structured"])
def test_find_max_by_the_model_is_near_the_real_edge(run, precond):
    line = ("--arena", "6MB", "--precond", precond)
    real = run("--find-max", *line, "--share-gpu", ranks=2).report["find_max"]["n"]
    dry = (*line, "--dry-run", "--ranks", 2)
    report = run("--find-max", *dry, ranks=3).report
    n = report["find_max"]["n"]
    assert n == pytest.approx(real, rel=0.06) and report["warnings"] == []
    assert (report["status"], report["grid"], report["ranks"]) == ("dry_run", [n] * 3, 2)
    assert report["memory"]["fits"] and not run("-p", *[n + 1] * 3, *dry).report["memory"]["fits"]


def test_find_max_by_the_model_says_whose_memory_it_assumes(run):
    report = run("--find-max", "--dry-run", "--ranks", 64).report
    assert report["memory"]["fits"] and "arena of a rank here" in report["warnings"][0]
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = run("--find-max", "--dry-run", "--backend", "cuda", code=2, env=hidden)
    assert "--arena 80GB" in done.stderr


@pytest.mark.parametrize("precond", ["amg", "structured"])
def test_memory_is_flat_over_300_steps(run, precond):
    report = run("-p", 16, 16, 16, "--steps", 300, "--precond", precond, ranks=2).report
    steps = report["steps"]
    assert len(steps) == 300
    assert report["iterations"] == sum(step["iterations"] for step in steps)
    assert all(step["relative_residual"] <= 1e-8 and step["iterations"] > 0 for step in steps)
    reused = sum(step["reused"] for step in steps)
    assert reused > 250 if precond == "amg" else reused == 0
    held = [step["held_bytes"] for step in steps]
    assert max(held[150:]) <= 1.02 * max(held[:150])


def test_memory_is_flat_over_300_rounds(measure):
    (two, few), (many, resident) = (measure("-p", 16, 16, 16, "-r", r) for r in (2, 300))
    assert peak(many) == peak(two)
    assert resident < few + 3e6

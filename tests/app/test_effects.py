"""Every option of the program acts, is refused, or is named as without effect.

tests/solver/api/test_options.c walks the solver's options.
"""

import re
import subprocess

import pytest
from job_tools import ROOT

SAMPLES = ROOT / "tests" / "app" / "samples" / "options-0.1.0"
GRID = "-p 8 7 6 -q"

# Each of the program's own options, with a value that is not its default. In a run that solves,
# the first kind changes the report, and the second writes the file that it names.
SHOWN = {
    "grid": "6 5 3",
    "aniso": "1,1,0.3",
    "coeff": "lognormal:1",
    "bc": "neumann",
    "rhs": "random",
    "x0": "x.h5",
    "exact": "x.h5",
    "steps": "2",
    "rounds": "2",
    "duration": "0.01s",
    "diagnose": "yes",
    "triad": "yes",
    "config": str(ROOT / "inputs" / "pcg_classical.json"),
    "amg": "solver=CG,monitor_residual=1",
    "mode": "dFFI",
    "case-name": "label",
    "extra-solves": "1",
    "dry-run": "yes",
}
WRITTEN = ("json", "output", "write-matrix", "write-system", "save-options", "checkpoint")
# These need another option: the run is refused without it, or they are named.
REFUSED = {
    "matrix": "a.mtx",
    "ranks": "2",
    "partvec": "x.h5",
    "partition": "graph",
    "block-size": "3",
    "coordinates": "x.h5",
    "near-null": "x.h5",
    "check-dominance": "yes",
    "check-symmetry": "yes",
    "save-config": "c.json",
    "checkpoint-every": "5",
    "resume": "yes",
}
NAMED = {"seed": "7", "checkpoint-keep": "5", "ignored": "yes"}
# These have a test below, or in another file of this folder.
ELSEWHERE = {"weak", "single-matrix", "find-max", "time-limit", "quiet", "options"}
ELSEWHERE |= {"watchdog", "help", "version", "man", "bash-completion"}


def named(done):
    return sorted(re.findall(r"warning: --(\S+) (?:\S+ )?is without effect", done.stderr))


def words(values):
    return [f"--{name}={value}" for name, value in values.items()]


def outcome(done):
    report = done.report
    solves = [(len(entry), entry["iterations"]) for entry in report["rounds"]]
    extras = "triad" in report, [sorted(entry) for entry in report["per_rank"]]
    return solves, report["residual_history"], report["error_l2"], extras


def test_every_own_option_has_a_case(command):
    text = subprocess.check_output(command("--help"), text=True, timeout=60)
    text = text[: text.index("\nThe solver\n")] + text[text.index("\nComing from AMGX\n") :]
    own = set(re.findall(r"^  (?:-\w+, )*--([\w-]+)", text, re.M))
    assert own == {*SHOWN, *WRITTEN, *REFUSED, *NAMED, *ELSEWHERE}


def test_each_option_shows_in_a_solve(run, tmp_path):
    plain = run(*GRID.split(), "--output", "x.h5", *words(NAMED))
    assert named(plain) == sorted(NAMED)
    for name, value in SHOWN.items():
        done = run(*GRID.split(), f"--{name}={value}")
        assert outcome(done) != outcome(plain) and not named(done), name
    for name, value in REFUSED.items():
        assert f"--{name}" in run(*GRID.split(), f"--{name}={value}", code=2).stderr
    for name in WRITTEN:
        assert not named(run(*GRID.split(), f"--{name}", f"my-{name}"))
        assert (tmp_path / f"my-{name}").exists()


@pytest.mark.parametrize(
    ("line", "acting", "unused"),
    [
        (GRID + " --precond structured", "", "--single-matrix --cycle=w --precond-repeats=2"),
        (GRID + " --precond ilu0", "", "--precond-repeats=2 --restart=5 --alt-tol=0.1"),
        (GRID + " --precond parilut", "--restart=5", "--idr-dimension=2 --all-double"),
        (GRID + " --backend cpu", "", "--gpu-map=0 --share-gpu --halos=direct"),
        (GRID + " --selector pairwise", "--pairwise-passes=1", "--strength=0.5 --degree=100"),
        (GRID + " --bc neumann -r 2", "--seed=7 --single-matrix", "--ilu-fill=3"),
        (GRID + " --coeff lognormal:1", "--seed=7 --checkpoint=c --checkpoint-keep=1", ""),
        (GRID, "--duration=0.01s", "--rounds=3"),
        (GRID + " --dry-run", "", "--duration=1s --diagnose"),
        ("-p 6 5 4 1 1 2 -q", "", "--weak"),
        ("--find-max --arena 300kB -q", "--aniso=1,1,2", "--grid=4,4,4"),
        (
            GRID + " --dry-run",
            "--precond=classical --strength=0.5 --steps=2 --ranks=8 --arena=1GB",
            "--tol=0.1 --rounds=2 --output=x.h5 --rhs=random --seed=7 --pairwise-passes=1",
        ),
        (GRID + " -om a.mtx", "--rhs=random --seed=7", "--precond=ilu0 --output=x.h5 --steps=2"),
        ("--triad --arena 1MB -q", "--threads=2", "--solver=cg --bc=neumann --write-matrix=a"),
    ],
)
def test_options_without_effect_are_named_once(run, line, acting, unused):
    done = run(*line.split(), *acting.split(), *unused.split(), ranks=2)
    assert named(done) == sorted(re.findall(r"--([\w-]+)", unused))


def test_a_config_lists_its_own_keys_even_when_quiet(run):
    config = ("-c", ROOT / "inputs" / "fgmres_pairwise_dilu.json", "-amg", "tolerance=1e-3")
    done = run(*GRID.split(), *config, "--solver", "fcg", "--aggressive-levels", 2, ranks=2)
    assert named(done) == ["aggressive-levels"]
    assert done.stderr.count("Without effect: default:tolerance=1e-3") == 1


@pytest.mark.parametrize(
    ("sample", "line"),
    [
        ("default", ""),
        ("structured", "--precond structured"),
        ("ilu0", "--precond ilu0 --solver gmres --restart 10"),
        ("single", "-mode dFFI --rhs random"),
        ("config", "-c inputs/fgmres_pairwise_dilu.json"),
    ],
)
def test_saved_options_of_both_releases_repeat_the_run_in_silence(run, tmp_path, sample, line):
    (tmp_path / "inputs").symlink_to(ROOT / "inputs")
    first = run("-p", 12, 12, 12, *line.split(), "--save-options", "saved")
    for path in (SAMPLES / sample, "saved"):
        again = run("--options", path)
        assert again.report["residual_history"] == first.report["residual_history"]
        assert again.stderr == ""


def test_only_a_cycle_that_the_user_named_forbids_fallbacks(run, tmp_path):
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n2 1 2\n"
    )
    (tmp_path / "by-hand").write_text("cycle = v\n")
    run("-m", "a.mtx", "--save-options", "open")
    run("-m", "a.mtx", "--cycle", "v", "--save-options", "named", code=2)
    for path, code in [(SAMPLES / "default", 0), ("open", 0), ("named", 2), ("by-hand", 2)]:
        done = run("-m", "a.mtx", "--options", path, code=code)
        assert bool(done.report["fallbacks"]) == (code == 0)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_named_cycle_runs_out_of_memory(run, ranks):
    line = ("-p", 48, 48, 48, "--cycle", "v", "--arena", 8_000_000 // ranks, "--share-gpu")
    assert not run(*line, ranks=ranks, code=4).report["fallbacks"]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("method", "unused"),
    [
        ("--selector pairwise", "--degree=100 --strength=0.5"),
        ("--precond ilu0", "--precond-repeats=2"),
        ("--precond structured", "--cycle=w --gpu-map=0 --precond-repeats=2"),
    ],
)
def test_what_a_method_ignores_is_named(run, method, unused, ranks):
    done = run(*GRID.split(), "--backend=cpu", *method.split(), *unused.split(), ranks=ranks)
    assert named(done) == re.findall(r"--([\w-]+)", unused)


def test_an_edited_saved_file_counts_as_named(run, tmp_path):
    text = (SAMPLES / "structured").read_text()
    (tmp_path / "edited").write_text(text.replace("cycle = v", "cycle = w"))
    assert named(run("--options", "edited")) == ["cycle"]


def test_what_a_saved_file_overrules_is_named(run):
    done = run("--options", SAMPLES / "default", "-mode", "dFFI", "-amg", "solver=CG")
    assert named(done) == ["amg", "mode"] and done.report["config"]["precond"] == "amg"

"""Options, options files, the manual, and the files that a run may write."""

import json
import re
import subprocess

import pytest

GRID = ("-p", 4, 4, 4)


def messages(result):
    return [line for line in result.stderr.splitlines() if line.startswith("poisson7:")]


def answer(command, *arguments, ranks=1):
    words = command(*arguments, ranks=ranks)
    return subprocess.run(words, capture_output=True, text=True, check=True, timeout=60).stdout


@pytest.mark.parametrize(
    ("line", "ranks", "named"),
    [
        ("-p 0 4 4", 1, "0 4 4"),
        ("-p 4 -4 4", 3, "4 -4 4"),
        ("-p 4x 4 4", 1, "4x"),
        ("-p 4 4", 2, "three whole numbers"),
        ("-p 4 4 4 2 2 1", 3, "2 x 2 x 1"),
        ("-p 4 4 4 --max-iter 5", 3, "did you mean --max-iters?"),
        ("-p 4 4 4 --tol", 1, "--tol needs a value"),
        ("-p 4 4 4 --precond=mg", 1, "classical|aggregation"),
        ("-p 4 4 4 --tol 1e-6 stray", 1, "'stray'"),
        ("-p 4 4 4 -m a.mtx", 1, "do not go together"),
        ("-p 4 4 4 --resume", 1, "needs --checkpoint"),
        ("-p 3000000 3000000 3000000", 2, "too large"),
        ("-p 4 4 4 --write-matrix a.mtx.gz", 1, "plain text"),
        ("-p 9 9 9 --precond classical --selector mis2", 2, "belongs to the preconditioner aggr"),
        ("-p 9 9 9 --precond aggregation --selector pmis --dry-run", 1, "preconditioner classical"),
        ("-p 9 9 9 --backend cpu --spgemm alg2", 1, "need the CUDA back end"),
        ("-p 4 4 4 --coeff jump1e4", 1, "jump:R"),
        ("-p 4 4 4 --rhs manufactered", 2, "ones|random|manufactured"),
        ("--quiet", 1, "nothing to solve"),
    ],
)
def test_bad_options_get_one_message(run, line, ranks, named):
    result = run(*line.split(), ranks=ranks, code=2)
    assert len(messages(result)) == 1
    assert named in messages(result)[0]
    assert result.report["status"] == "bad_input"


def test_ranks_with_different_problems_are_refused(command):
    words = [*command(*GRID), ":", *command("-p", 4, 4, 5)[1:]]
    done = subprocess.run(words, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 2
    assert "--grid must be the same on all ranks" in done.stderr


@pytest.mark.parametrize(
    ("line", "ranks", "grid"),
    [
        ("-p 4 5 6 1 3 1", 3, [4, 15, 6]),
        ("-p 4 5 6 --weak", 4, [4, 10, 12]),
        ("--grid=4,5,6 --weak --dry-run --ranks 4096", 1, [64, 80, 96]),
    ],
)
def test_forms_of_the_grid(run, line, ranks, grid):
    assert run(*line.split(), ranks=ranks).report["grid"] == grid


def test_options_file_as_editors_save_it(run, tmp_path):
    lines = [
        "\ufeff# it's a case",
        "-p 6 5 4 --coeff jump:10   # two on a line",
        "",
        "  tol = 1e-3",
        "precond\tjacobi",
        "max-iters=77",
        "no-fallback",
        'output "a #1.h5"',
    ]
    (tmp_path / "case").write_bytes("\r\n".join(lines).encode())
    config = run("--tol", "1e-5", "--options", "case").report["config"]
    expected = {"grid": "6 5 4", "coeff": "jump:10", "precond": "jacobi", "max-iters": 77}
    assert {key: config[key] for key in expected} == expected
    assert config["tol"] == 1e-5 and config["no-fallback"]
    assert (tmp_path / "a #1.h5").exists()


def test_options_file_names_the_line(run, tmp_path):
    (tmp_path / "case").write_bytes(b"-p 4 4 4\r\n\r\ntoll = 1\r\n")
    assert "case:3: unknown option --toll" in run("--options", "case", code=2).report["message"]


def test_saved_options_repeat_the_run(run, tmp_path):
    label = '-a "b" #c\\n\nd'
    settings = "-p 9 8 7 --aniso 1,0.1,3 --bc neumann,dirichlet,periodic --rhs random"
    settings += " --seed 5 --cycle w --arena 64MiB"
    first = run(*settings.split(), f"--case-name={label}", "-Nruns", 0, "--save-options", "saved")
    second = run("--options", "saved", "--save-options", "again")
    assert second.report["residual_history"] == first.report["residual_history"]
    assert second.report["config"]["case-name"] == label
    assert (tmp_path / "again").read_text() == (tmp_path / "saved").read_text()


def test_long_options_win_over_the_config(run, tmp_path):
    (tmp_path / "amgx").write_text(
        "config_version=2, solver(s)=PCG, s:preconditioner=NOSOLVER, s:max_iters=2, "
        "s:tolerance=1e-3, s:monitor_residual=1, s:print_solve_stats=1, s:obtain_timings=1"
    )
    line = ("-mode", "dDDI", "-p", 8, 8, 8, 1, 1, 1, "-c", "amgx")
    short = run(*line, code=3)
    assert "s:max_iters=N" in short.report["message"]
    assert re.search(
        r"Total Iterations: 2\n(.|\n)*Total Time:(.|\n)*Did Not Converge", short.stdout
    )
    assert float(re.search(r"Ini +\S+ +(\S+)", short.stdout)[1]) == pytest.approx(512**0.5)
    full = run("--max-iters", 99, "--tol", 1e-10, *line, "-amg", "config_version=2,s:max_iters=3")
    assert full.report["relative_residual"] <= 1e-10
    assert "***Solver Converged" in full.stdout


@pytest.mark.parametrize("output", ["--json", "--output", "--write-matrix", "--save-options"])
def test_an_input_is_never_overwritten(run, tmp_path, output):
    (tmp_path / "case").write_text("-p 4 4 4")
    (tmp_path / "link").symlink_to("case")
    assert "would overwrite" in run("--options", "link", output, "./case", code=2).stderr
    assert (tmp_path / "case").read_text() == "-p 4 4 4"


@pytest.mark.parametrize("output", ["--json", "--output", "--write-matrix"])
def test_an_unwritable_output_fails_before_the_work(run, output):
    result = run(*GRID, output, "missing/file", code=1)
    assert len(messages(result)) == 1
    assert "missing/file" in messages(result)[0]
    assert "unknowns" not in result.stdout


def test_any_file_name_leaves_the_report_valid(command, tmp_path):
    words = [*command("--json", tmp_path / "r.json", "-m"), b'no"\n\xe9.mtx']
    assert subprocess.run(words, capture_output=True, timeout=60, check=False).returncode == 2
    assert json.loads((tmp_path / "r.json").read_bytes())["config"]["matrix"] == 'no"\n?.mtx'


def test_quiet_prints_the_result_alone(run):
    assert re.fullmatch(r"poisson7: converged in .*\n", run(*GRID, "-q", ranks=2).stdout)


def test_the_manual_lists_every_option(run, command, tmp_path):
    names = {f"--{name}" for name in run(*GRID, "--dry-run").report["config"]}
    help_text = answer(command, "--help", ranks=2)
    assert help_text.count("Usage:") == 1
    assert names <= set(help_text.split())
    assert names <= set(
        answer(command, "--man")
        .replace("\\fB", " ")
        .replace("\\fR", " ")
        .replace("\\-", "-")
        .split()
    )
    (tmp_path / "completion").write_text(answer(command, "--bash-completion"))

    def complete(*words):
        script = '. ./completion; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _poisson7'
        script += '; echo "${COMPREPLY[@]}"'
        return subprocess.check_output(
            ["bash", "-c", script, "-", "poisson7", *words], cwd=tmp_path, text=True
        ).split()

    assert names <= set(complete("--"))
    assert (
        complete("--precond", "a")
        == complete("--precond", "=", "a")
        == ["auto", "amg", "aggregation"]
    )
    assert re.match(r"poisson7 \d+\.\d+\.\d+", answer(command, "--version"))

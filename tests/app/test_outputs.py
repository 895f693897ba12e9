"""No run destroys a good file or leaves a false one."""

import json
import os
import signal
import subprocess
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from background import ENDLESS, wait_until
from job_tools import call
from sine_transform import sine_answer

GRID = ("-p", 12, 11, 10)
CONFIG = ("-amg", "config_version=2,solver=PCG,preconditioner=BLOCK_JACOBI", "--tol", 1e-6)
SMALL_FILES = ["--json", "--save-options", "--save-config"]
on_1_and_3_ranks = pytest.mark.parametrize("ranks", [1, 3])


def names(folder):
    return sorted(path.name for path in folder.iterdir() if not path.match("report*.json"))


def attributes(path):
    with h5py.File(path) as file:
        return {k: v.decode() if isinstance(v, bytes) else v for k, v in file.attrs.items()}


@on_1_and_3_ranks
def test_a_diverged_run_writes_no_solution(run, tmp_path, ranks):
    good = run(*GRID, "--output", "x.h5", ranks=ranks).report
    found = attributes(tmp_path / "x.h5")
    assert all(found[key] == good[key] for key in ("status", "relative_residual", "iterations"))
    before = (tmp_path / "x.h5").read_bytes()
    for name, limit in (("x.h5", 1000), ("x.h5", 10), ("new.h5", 1000)):
        line = (*GRID, "--output", name, "--solver", "richardson", "--precond", "none")
        report = run(*line, "--max-iters", limit, ranks=ranks, code=3).report
        assert report["output"]["files"] == 0 and name in report["warnings"][-1]
    assert (tmp_path / "x.h5").read_bytes() == before
    assert names(tmp_path) == ["x.h5", "x.xmf"]


@on_1_and_3_ranks
def test_an_unconverged_x_says_so_and_costs_no_converged_one(run, tmp_path, ranks):
    (tmp_path / "x.previous.h5").write_text("mine")
    run(*GRID, "--output", "x.h5")
    good = (tmp_path / "x.h5").read_bytes()
    for limit in (1, 2):
        report = run(*GRID, "--output", "x.h5", "--max-iters", limit, ranks=ranks, code=3).report
        found = attributes(tmp_path / "x.h5")
        assert found["status"] == "not_converged"
        assert found["relative_residual"] == report["relative_residual"]
        assert ("x.previous-2.h5" in str(report["warnings"])) == (limit == 1)
    assert (tmp_path / "x.previous-2.h5").read_bytes() == good
    assert (tmp_path / "x.previous.h5").read_text() == "mine"
    assert names(tmp_path) == ["x.h5", "x.previous-2.h5", "x.previous.h5", "x.xmf"]
    (tmp_path / "x.h5").write_text("no solution at all")
    run(*GRID, "--output", "x.h5", "--max-iters", 1, ranks=ranks, code=3)
    assert (tmp_path / "x.previous-3.h5").read_text() == "no solution at all"


@on_1_and_3_ranks
def test_runs_at_once_leave_the_whole_files_of_one(command, tmp_path, ranks):
    """Each run waits at a named pipe, so that all come to their writing together."""
    outputs = ("--output", "x.h5", "--write-matrix", "a.mtx", "--json", "report.json")
    sizes = (24, 25)
    for _ in range(3):
        jobs = []
        for n in sizes:
            os.mkfifo(tmp_path / f"gate{n}")
            line = command("-p", n, n, n, *outputs, "--save-options", f"gate{n}", ranks=ranks)
            jobs.append(subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE))
        call(["cat", *(f"gate{n}" for n in sizes)], tmp_path)
        for n, job in zip(sizes, jobs, strict=True):
            assert b"converged" in job.communicate(timeout=300)[0] and job.returncode == 0
            (tmp_path / f"gate{n}").unlink()
        with h5py.File(tmp_path / "x.h5") as file:
            x = file["solution"][...]
        np.testing.assert_allclose(x, sine_answer(np.ones(x.shape)), rtol=1e-5)
        item = ElementTree.parse(tmp_path / "x.xmf").find(".//Attribute/DataItem")
        assert item.get("Dimensions").split() == list(map(str, x.shape))
        _, size, *entries = (tmp_path / "a.mtx").read_text().splitlines()
        assert int(size.split()[2]) == len(entries)
        assert json.loads((tmp_path / "report.json").read_text())["status"] == "converged"
        assert names(tmp_path) == ["a.mtx", "x.h5", "x.xmf"]


@on_1_and_3_ranks
@pytest.mark.parametrize("whose", ["another program's", "edited", "read-only"])
def test_an_xdmf_file_that_is_not_ours_is_kept(run, tmp_path, whose, ranks):
    xdmf = tmp_path / "mesh.xmf"
    run("-p", 2, 2, 2, "--output", "mesh.h5")
    texts = {"edited": xdmf.read_text().replace("1 1 1", "2 1 1"), "read-only": xdmf.read_text()}
    xdmf.write_text(text := texts.get(whose, "<Xdmf/>"))
    xdmf.chmod(0o444 if whose == "read-only" else 0o644)
    report = run(*GRID, "--output", "mesh.h5", ranks=ranks).report
    assert xdmf.read_text() == text and "mesh.xmf" in report["warnings"][0]
    assert report["output"]["files"] == 1


@on_1_and_3_ranks
@pytest.mark.parametrize("stem", [os.fsdecode(b"caf\xe9"), "bell\a"], ids=["latin-1", "control"])
def test_a_name_that_xdmf_cannot_hold_gets_none(run, tmp_path, stem, ranks):
    report = run(*GRID, "--output", f"{stem}.h5", ranks=ranks).report
    assert names(tmp_path) == [f"{stem}.h5"] and "no XDMF" in report["warnings"][0]


@on_1_and_3_ranks
@pytest.mark.parametrize("option", [*SMALL_FILES, "--output", "--write-matrix", "--write-system"])
def test_a_read_only_file_is_kept(run, tmp_path, option, ranks):
    (tmp_path / "mine").write_text('{"status": "converged"}')
    (tmp_path / "mine").chmod(0o444)
    done = run(*GRID, *CONFIG, option, "mine", ranks=ranks, code=1)
    assert "mine: it is read-only" in done.stderr and "unknowns" not in done.stdout
    assert (tmp_path / "mine").read_text() == '{"status": "converged"}'
    assert names(tmp_path) == ["mine"]


@on_1_and_3_ranks
@pytest.mark.parametrize("option", SMALL_FILES)
def test_another_kind_of_file_yields_only_to_a_run_that_works(run, tmp_path, option, ranks):
    (tmp_path / "mine").write_text('{"status": "draft"}')
    for mistake in (["--matrx", "a.mtx"], ["-m", "missing.mtx"]):
        run(*mistake, *CONFIG, option, "mine", ranks=ranks, code=2)
        assert (tmp_path / "mine").read_text() == '{"status": "draft"}'
    (tmp_path / "mine").chmod(0o600)
    run(*GRID, *CONFIG, option, "mine", ranks=ranks)
    assert "draft" not in (tmp_path / "mine").read_text()
    assert (tmp_path / "mine").stat().st_mode & 0o777 == 0o600


@on_1_and_3_ranks
@pytest.mark.parametrize("line", ["--tolx 1 --json r", "--options case --tolx 1", "--options bad"])
def test_a_refusal_replaces_an_earlier_report(command, tmp_path, line, ranks):
    (tmp_path / "case").write_text("json = r")
    (tmp_path / "bad").write_text("tolx = 1\njson = r")
    call(command(*GRID, "--json", "r"), tmp_path)
    call(command(*GRID, *line.split(), ranks=ranks), tmp_path, code=2)
    assert json.loads((tmp_path / "r").read_text())["status"] == "bad_input"


@on_1_and_3_ranks
def test_a_killed_run_leaves_no_earlier_report(run, start, tmp_path, ranks):
    (tmp_path / "job.json").symlink_to("behind.json")
    run(*GRID, "--json", "job.json")
    assert (tmp_path / "job.json").is_symlink() and (tmp_path / "behind.json").exists()
    job = start(*ENDLESS, "--share-gpu", ranks=ranks)
    job.wait_for(lambda: "iteration" in job.log.read_text())
    os.kill(job.ranks()[-1], signal.SIGKILL)
    assert job.process.wait(120) != 0
    assert not job.report.exists() or json.loads(job.report.read_text())["status"] != "converged"


def test_a_run_whose_mpi_never_starts_leaves_no_earlier_report(run, command, tmp_path):
    run(*GRID, "--json", "r")
    words = [*command(*GRID, "--json", "r"), ":", "-n", "1", "sleep", "300"]
    with subprocess.Popen(words, cwd=tmp_path) as job:
        try:
            wait_until(lambda: not (tmp_path / "r").exists())
        finally:
            job.terminate()


@on_1_and_3_ranks
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_long_write_ends_on_a_signal_and_leaves_the_old_file(run, start, tmp_path, number, ranks):
    (tmp_path / "a.mtx").write_text("old")
    job = start("-p", 100, 100, 100, "--coeff", "lognormal:1", "-om", "a.mtx", ranks=ranks)
    job.wait_for(lambda: any(path.stat().st_size > 1 for path in partial_files(tmp_path)))
    os.kill(job.ranks()[0], number)
    if number == signal.SIGKILL:
        job.kill()
        wait_until(lambda: not job.ranks())
    else:
        job.stopped_report()
    assert (tmp_path / "a.mtx").read_text() == "old"
    assert len(partial_files(tmp_path)) == (number == signal.SIGKILL)
    run(*GRID, "-om", "a.mtx")
    assert not partial_files(tmp_path)


def test_a_long_write_ends_at_the_time_limit(run, tmp_path):
    line = ("-p", 160, 160, 160, "--coeff", "lognormal:1", "-om", "a.mtx", "--time-limit", "2s")
    assert "time limit" in run(*line, code=5).report["message"]
    assert names(tmp_path) == []


def partial_files(folder):
    return list(folder.glob("a.mtx*.partial"))


def test_a_log_behind_dev_stdout_keeps_its_lines(command, tmp_path):
    words = command(*GRID, "--quiet", "--json", "/dev/stdout")[3:]
    with (tmp_path / "log").open("w") as log:
        print("earlier", file=log, flush=True)
        subprocess.run(words, stdout=log, timeout=120, check=True)
    earlier, last_line, report = (tmp_path / "log").read_text().split("\n", 2)
    assert earlier == "earlier" and json.loads(report)["message"] in last_line


def test_a_pipe_gets_the_report_or_is_given_up_at_the_time_limit(command, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(command(*GRID, "--json", "pipe", ranks=3), cwd=tmp_path) as job:
        assert json.loads(call(["cat", "pipe"], tmp_path).stdout)["status"] == "converged"
    assert job.returncode == 0
    done = call(command(*GRID, "--json", "pipe", "--time-limit", "0.001s"), tmp_path, code=1)
    assert "cannot write pipe" in done.stderr and (tmp_path / "pipe").is_fifo()


def test_the_longest_name_can_be_written(run, tmp_path):
    run(*GRID, "--output", "x" * 251 + ".h5", ranks=3)
    assert [len(name) for name in names(tmp_path)] == [254, 255]

"""Signals and time limits stop a run with a checkpoint."""

import os
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from background import ENDLESS, wait_until
from checkpoint_folders import INTO, SMALL, assert_only_sound_checkpoints, checkpoints, iteration
from matrix_kinds import diffusion
from system_files import write_market


def forwards(launcher, number):
    script = f"trap 'echo got; exit' {int(number)}; echo up; sleep 10 >&- 2>&- & wait"
    with subprocess.Popen([*launcher, "sh", "-c", script], stdout=subprocess.PIPE) as probe:
        probe.stdout.readline()
        probe.send_signal(number)
        return b"got" in probe.stdout.read()


@pytest.mark.parametrize(
    ("number", "target"),
    [(signal.SIGUSR1, None), (signal.SIGUSR1, 2), (signal.SIGTERM, 1), (signal.SIGINT, 0)],
)
def test_a_signal_stops_all_ranks_with_a_checkpoint(start, command, tmp_path, number, target):
    if target is None and not forwards(command()[:3], number):
        pytest.skip("this launcher does not pass the signal on to any program")
    job = start(*ENDLESS, *INTO, ranks=3)
    job.wait_for(lambda: "iteration" in job.log.read_text())
    os.kill(job.process.pid if target is None else job.ranks()[target], number)
    report = job.stopped_report()
    assert "--resume" in report["message"]
    assert_only_sound_checkpoints(tmp_path)
    if number != signal.SIGINT:
        assert iteration(checkpoints(tmp_path)[-1]) == report["iterations"]


def test_ctrl_c_to_the_launcher_leaves_no_partial_file(start, tmp_path, faulty_disk):
    """The write takes longer than Open MPI's launcher waits, as it does by default."""
    env = {**faulty_disk("slow"), "OMPI_MCA_odls_base_sigkill_timeout": "1"}
    job = start(*ENDLESS, *INTO, "--checkpoint-every", 1, ranks=2, env=env)
    job.wait_for(lambda: "iteration    1" in job.log.read_text())
    job.process.send_signal(signal.SIGINT)
    job.process.wait(120)
    wait_until(lambda: not job.ranks())
    assert_only_sound_checkpoints(tmp_path)


def test_a_stop_in_set_up_keeps_the_steps_done(run, start, tmp_path):
    """Its solves hardly iterate, so nearly all of this run is set-up."""
    steps = ("-p", 24, 24, 24, "--tol", 0.5, *INTO, "--steps")
    job = start(*steps, 1000000, ranks=2)
    job.wait_for(lambda: "Step    2" in job.log.read_text())
    os.kill(job.ranks()[1], signal.SIGUSR1)
    job.stopped_report()
    with h5py.File(checkpoints(tmp_path)[-1]) as file:
        step = int(file.attrs["step"])
    rest = run(*steps, step + 2, "--resume").report
    assert step >= 2 and [entry["step"] for entry in rest["steps"]] == [step, step + 1]


def test_deadlines_stop_in_time(run, tmp_path):
    report = run(*SMALL, *INTO, "--time-limit", "0.001s", ranks=2, code=5).report
    assert "time limit" in report["message"] and not report.get("levels")
    assert run(*SMALL, *INTO, "--resume").report["resumed_from_iteration"] == 0
    shutil.rmtree(tmp_path / "saved")
    ending = {"SLURM_JOB_END_TIME": str(int(time.time()) + 3)}
    report = run(*ENDLESS, *INTO, ranks=2, code=5, env=ending).report
    assert "Slurm" in report["message"]
    assert_only_sound_checkpoints(tmp_path)


@pytest.mark.parametrize("ranks", [1, 3])
def test_penalty_rows_do_not_hide_a_solve_from_its_limit(run, tmp_path, ranks):
    """The residual meets its test at once, and all the work is for the error in x."""
    penalty = 1e20 * (np.arange(400 * 400) < 400)
    a = write_market(tmp_path / "a.mtx", diffusion(np.ones((400, 400, 1))) + sp.diags(penalty))
    b = write_market(tmp_path / "b.mtx", penalty + 1e-3)
    method = ("--precond", "jacobi", "--solver", "gmres", "--max-iters", 10**6, "--share-gpu")
    began = time.monotonic()
    run("-m", a, "--rhs", b, *method, *INTO, "--time-limit", "3s", ranks=ranks, code=5)
    assert time.monotonic() - began < 30 and checkpoints(tmp_path)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_limit_that_allows_no_progress_says_so(run, two_checkpoints, ranks):
    for folder in ("saved", "new", "new"):
        line = (*SMALL, "--checkpoint", folder, "--resume", "--time-limit", "0.001s")
        report = run(*line, ranks=ranks, code=5).report
        assert report["limit_too_short"] and "allows no progress" in report["message"]
        assert "run again" not in report["message"]


def test_a_limit_that_allows_progress_says_to_run_again(run):
    report = run(*ENDLESS, *INTO, "--resume", "--time-limit", "4s", code=5).report
    assert report["limit_too_short"] == (report["iterations"] == 0)
    assert ("run again" in report["message"]) == (report["iterations"] > 0)


@pytest.mark.parametrize("ranks", [1, 3])
def test_rounds_that_are_done_are_not_repeated(run, start, ranks):
    job = start(*SMALL, *INTO, "-r", 1000000, ranks=ranks)
    job.wait_for(lambda: "Round   3" in job.log.read_text())
    os.kill(job.ranks()[0], signal.SIGUSR1)
    first = job.stopped_report()
    assert first["unknowns_per_second"] is None and "unknowns/s" not in job.log.read_text()
    done = sum(one["relative_residual"] <= 1e-8 for one in first["rounds"])
    rest = run(*SMALL, *INTO, "--resume", "-r", done + 2, ranks=ranks).report
    assert len(rest["rounds"]) == 2
    assert rest["rounds"][-1]["timed_iterations"] == rest["iterations"]
    assert rest["unknowns_per_second"] > 0

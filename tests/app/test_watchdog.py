"""--watchdog ends a hung job, and no other. On one GPU, ranks above 0 do not compute."""

import json
import os
import signal
from pathlib import Path

import pytest
from background import ENDLESS
from job_tools import call

SMALL = ("-p", 8, 8, 8, "-r", 2, "--share-gpu")


def assert_ended_by_the_watchdog(report, printed, limit):
    assert report["status"] == "error" and report["message"] in printed
    assert report["watchdog"]["seconds"] >= limit / 2
    assert report["watchdog"]["waited_for"] in report["message"]
    assert report["environment"]["command"] and report["format_version"] == 1


def rank_of(process):
    words = Path(f"/proc/{process}/environ").read_bytes().split(b"\0")
    return next(int(w.split(b"=")[1]) for w in words if w.startswith((b"PMIX_RANK=", b"PMI_RANK=")))


@pytest.mark.parametrize("victim", [0, 2])
def test_a_frozen_rank_ends_the_job(start, victim):
    job = start(*ENDLESS, "--watchdog", "2s", ranks=3)
    job.wait_for(lambda: "iteration    1" in job.log.read_text())
    os.kill(next(pid for pid in job.ranks() if rank_of(pid) == victim), signal.SIGSTOP)
    assert job.process.wait(60) == 1
    report = json.loads(job.report.read_text())
    assert_ended_by_the_watchdog(report, job.log.read_text(), 2)
    assert report["watchdog"]["rank"] != victim
    assert report["watchdog"]["hung"]["rank"] == victim
    assert report["watchdog"]["hung"]["host"] == os.uname().nodename


def test_a_stuck_rank_that_lives_is_named(run, faulty_rank):
    done = run(*SMALL, "--watchdog", "1s", ranks=2, code=1, env=faulty_rank("stuck", 1))
    assert_ended_by_the_watchdog(done.report, done.stderr, 1)
    assert (done.report["watchdog"]["rank"], done.report["watchdog"]["hung"]["rank"]) == (0, 1)
    assert "MPI_" in done.report["watchdog"]["waited_for"] and done.report["unknowns"] == 512


def test_a_rank_that_never_starts_mpi_ends_the_job(run, faulty_rank, tmp_path):
    (tmp_path / "options").write_text("watchdog = 0.2s\n")
    done = run(*SMALL, "--options", "options", ranks=2, code=1, env=faulty_rank("frozen-start", 0))
    assert_ended_by_the_watchdog(done.report, done.stderr, 0.2)
    assert done.report["watchdog"]["phase"] == "start"


@pytest.mark.parametrize("fault", ["busy", "slow-disk"])
def test_long_sound_work_is_no_hang(run, faulty_rank, fault):
    done = run(*SMALL, "--output", "x.h5", "--watchdog", "2s", ranks=2, env=faulty_rank(fault, 0))
    assert "watchdog" not in done.report


def test_all_ranks_need_the_same_watchdog(command, tmp_path):
    one = command("-p", 4, 4, 4)
    done = call([*one, "--watchdog", "9s", ":", *one[1:]], tmp_path, 2)
    assert "--watchdog must be the same" in done.stderr

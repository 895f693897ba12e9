"""The transports as a user sees them. Those on a GPU run on one card, whose ranks take turns."""

import json
import os
import signal

import h5py
import numpy as np
import pytest
from background import ENDLESS, Job
from job_tools import call, write_script
from sine_transform import sine_answer

SHARED = ("--share-gpu", "--gpu-map", 0)
# NCCL takes ranks on one card if each seems to be a host of its own.
AS_HOSTS = """
export NCCL_HOSTID=rank$$ NCCL_SOCKET_IFNAME=lo NCCL_NET=Socket NCCL_IB_DISABLE=1 NCCL_RAS_ENABLE=0
exec "$@"
"""


@pytest.fixture
def over(command, tmp_path):
    """Runs over a transport, and skips the test where the machine lacks that."""
    wrapper = write_script(tmp_path / "as-hosts", AS_HOSTS)

    def launch(transport, *arguments, ranks, code=0):
        words = command(*SHARED, "--halos", transport, "--json", "r.json", *arguments, ranks=ranks)
        done = call([*words[:3], wrapper, *words[3:]], tmp_path, code=None)
        report = json.loads((tmp_path / "r.json").read_text())
        if done.returncode == 2 and f"--halos {transport}" in report["message"]:
            pytest.skip(report["message"])
        assert done.returncode == code, done.stdout + done.stderr
        assert report["halos"]["path"] == transport
        return report

    return launch


@pytest.fixture
def start_over(over, command, tmp_path):
    """The same in the background."""
    jobs = []

    def launch(transport, *arguments, ranks, env=None):
        over(transport, "-p", 2, 2, 2, ranks=2)
        words = command(*SHARED, "--halos", transport, *arguments, ranks=ranks)
        words.insert(3, str(tmp_path / "as-hosts"))
        jobs.append(Job(words, tmp_path, {**os.environ, **(env or {})}))
        return jobs[-1]

    yield launch
    for job in jobs:
        job.kill()


def solution(path):
    with h5py.File(path) as file:
        return file["solution"][...]


def test_the_report_counts_the_exchanges_of_an_iteration(run):
    """CG has a halo update and two sums, and a third sum in its last iterations."""
    line = ("-p", 9, 8, 7, "--solver", "cg", "--precond", "none", "--share-gpu")
    report = run(*line, ranks=3).report
    counts = report["communication"]
    assert 3 <= counts["exchanges_per_iteration"] < 3.2
    assert (counts["host_waits_per_iteration"] >= 2) == (report["backend"] == "cuda")
    assert counts["connect_seconds"] >= 0


def test_overlapping_levels_need_two_exchanges_each(run):
    """CG has three, the finest level five, the next one two, and the rest one in all."""
    line = ("-p", 64, 60, 62, "--precond", "structured", "--share-gpu", "--max-iters", 2)
    assert run(*line, ranks=3, code=3).report["communication"]["exchanges_per_iteration"] == 11


@pytest.mark.parametrize("line", ["structured", "structured --coeff lognormal:1"])
def test_self_halos_leave_the_system_as_it_is(run, line):
    words = ("-p", 60, 54, 50, "--bc", "periodic", "--precond", *line.split())
    plain, looped = run(*words).report, run(*words, "--self-halos").report
    assert looped["warnings"] == []
    assert looped["residual_history"] == pytest.approx(plain["residual_history"], rel=1e-3)
    exchanges = [report["communication"]["exchanges_per_iteration"] for report in (plain, looped)]
    assert exchanges[1] > exchanges[0] + 5


def test_self_halos_need_one_rank_and_a_periodic_face(run):
    line = ("-p", 8, 8, 8, "--self-halos")
    assert "is for one rank" in run(*line, "--bc", "periodic", ranks=2, code=2).report["message"]
    assert "--self-halos is without effect" in run(*line).stderr


@pytest.mark.gpu
@pytest.mark.parametrize("transport", ["direct", "nccl"])
@pytest.mark.parametrize("precond", ["amg", "structured"])
@pytest.mark.parametrize(("ranks", "grid"), [(2, (19, 17, 16)), (3, (2, 1, 1)), (8, (17, 15, 13))])
def test_transports_give_the_same_bits(over, tmp_path, transport, precond, ranks, grid):
    line = ("-p", *grid, "--precond", precond)
    report = over(transport, *line, "--output", "other.h5", ranks=ranks)
    host = over("host", *line, "--output", "host.h5", ranks=ranks)
    assert report["residual_history"] == host["residual_history"]
    assert report["memory"]["reserve_bytes"] > host["memory"]["reserve_bytes"]
    x = solution(tmp_path / "other.h5")
    assert np.array_equal(x, solution(tmp_path / "host.h5"))
    assert x == pytest.approx(sine_answer(np.ones(grid[::-1])), rel=1e-6)


@pytest.mark.gpu
@pytest.mark.parametrize("transport", ["direct", "nccl"])
def test_a_lack_of_memory_ends_all_ranks(over, transport):
    report = over(transport, "-p", 40, 40, 40, "--arena", "1MB", ranks=3, code=4)
    assert report["status"] == "out_of_memory"


@pytest.mark.gpu
@pytest.mark.parametrize("transport", ["direct", "nccl"])
def test_a_signal_to_one_rank_leaves_a_checkpoint_for_another_transport(
    start_over, run, tmp_path, transport
):
    line = ("-p", 4000, 1, 1, "--aniso", "1,1e-20,1e-20", "--precond", "none", "--solver", "cg")
    line += ("--max-iters", 10000, "--checkpoint", "saved")
    job = start_over(transport, *line, "--checkpoint-every", 2, ranks=2)
    job.wait_for(lambda: list(tmp_path.glob("saved/*.h5")))
    os.kill(job.ranks()[1], signal.SIGUSR1)
    stopped = job.stopped_report()
    resumed = run(*line, *SHARED, "--halos", "host", "--resume", ranks=2).report
    assert resumed["resumed_from_iteration"] == stopped["iterations"] > 0


@pytest.mark.gpu
@pytest.mark.parametrize(("transport", "victim"), [("host", 1), ("nccl", 0), ("nccl", 2)])
def test_a_gpu_that_fails_within_an_iteration_ends_all_ranks(
    start_over, faulty_rank, tmp_path, transport, victim
):
    """Over NCCL the others are then within a replayed graph, whose kernels wait for the victim."""
    job = start_over(transport, *ENDLESS, ranks=3, env=faulty_rank("gpu-fault", victim))
    job.wait_for(lambda: "iteration    5" in job.log.read_text())
    (tmp_path / "fault").touch()
    assert job.process.wait(60) == 1, job.log.read_text()
    report = json.loads(job.report.read_text())
    assert report["status"] == "error"
    assert f"failed on rank {victim}" in report["message"]


@pytest.mark.gpu
def test_ranks_that_share_a_gpu_do_not_try_nccl(run):
    halos = run("-p", 8, 8, 8, *SHARED, ranks=2).report["halos"]
    assert "NCCL was not tried: ranks share a GPU" in halos["reason"]
    refused = run("-p", 8, 8, 8, *SHARED, "--halos", "nccl", ranks=2, code=2)
    assert "share a GPU" in refused.report["message"]

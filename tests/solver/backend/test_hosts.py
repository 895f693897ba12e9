"""Runs whose ranks lie on two hosts, and launches that start another number of ranks than meant."""

import json
import shutil

import h5py
import numpy as np
import pytest
from job_tools import ROOT, call
from sine_transform import sine_answer

TWO_HOSTS = ROOT / "tests" / "support" / "two_hosts.sh"
GRID = ("-p", 26, 14, 12, "--tol", 1e-11, "--backend", "cpu")


@pytest.fixture
def on_two_hosts(command, tmp_path):
    version = call([command()[0], "--version"], tmp_path).stdout
    if "OpenRTE" not in version and "Open MPI" not in version:
        pytest.skip("only Open MPI's launcher is told how to reach the second host")
    made = call([TWO_HOSTS, "true"], tmp_path, code=None)
    if made.returncode:
        pytest.skip(f"network namespaces cannot be made here: {made.stderr}")
    helper = shutil.copy(TWO_HOSTS, tmp_path)  # Open MPI splits the path at spaces

    def launch(*arguments, code=0):
        mpiexec, *rest = command(*arguments, "--json", "hosts.json", ranks=3)
        call([helper, mpiexec, "--host", "east:2,west:1", *rest], tmp_path, code, timeout=120)
        return json.loads((tmp_path / "hosts.json").read_text())

    return launch


@pytest.mark.parametrize("precond", ["amg", "structured"])
def test_two_hosts_resume_a_checkpoint_to_the_bits_of_one(on_two_hosts, run, tmp_path, precond):
    line = (*GRID, "--precond", precond)
    on_two_hosts(*line, "--checkpoint", "saved", "--max-iters", 3, code=3)
    report = on_two_hosts(*line, "--checkpoint", "saved", "--resume", "--output", "x.h5")
    assert [row["host"] for row in report["binding"]] == ["east", "east", "west"]
    assert report["resumed_from_iteration"] == 3
    assert report["residual_history"] == run(*line, ranks=3).report["residual_history"]
    with h5py.File(tmp_path / "x.h5") as file:
        assert file["solution"][...] == pytest.approx(sine_answer(np.ones((12, 14, 26))), rel=1e-9)


def test_a_lack_of_memory_ends_both_hosts(on_two_hosts):
    assert on_two_hosts(*GRID, "--arena", "20kB", code=4)["status"] == "out_of_memory"


@pytest.mark.parametrize(("expected", "ranks"), [("4", 1), ("2", 3), ("three", 3)])
def test_another_rank_count_than_expected_is_refused(run, expected, ranks):
    refused = run(*GRID, ranks=ranks, env={"P7_EXPECTED_RANKS": expected}, code=2)
    assert refused.stderr.count(f"P7_EXPECTED_RANKS is {expected}") == 1


def test_the_expected_rank_count_runs(run):
    assert run(*GRID, ranks=2, env={"P7_EXPECTED_RANKS": "2"}).report["warnings"] == []


def test_a_rank_that_was_launched_as_one_of_many_and_runs_alone_warns(run):
    (warning,) = run(*GRID, env={"SLURM_STEP_NUM_TASKS": "4"}).report["warnings"]
    assert "srun --mpi" in warning

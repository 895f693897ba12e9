"""Binding, threads and budgets, as a user sees them."""

import json
import os
import subprocess

import pytest

GRID = ("-p", 12, 12, 12)
CPU = ("--backend", "cpu")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def column(result, key):
    return [row[key] for row in result.report["binding"]]


def launch(words):
    return subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)


def wrapped(words, *wrapper):
    """Puts a command between the launcher and the program."""
    return [*words[:3], *wrapper, *words[3:]]


def test_without_a_gpu_auto_takes_the_cpu_and_cuda_fails(run):
    assert run(*GRID, "--backend", "auto", ranks=2, env=NO_GPU).report["backend"] == "cpu"
    refused = run(*GRID, "--backend", "cuda", ranks=2, env=NO_GPU, code=1)
    assert refused.stderr.count("has no GPU") == 1


@pytest.mark.parametrize("ranks", [1, 3])
def test_threads_do_not_outnumber_the_cores(run, ranks):
    threads = column(run(*GRID, *CPU, ranks=ranks, env={"OMP_NUM_THREADS": "999"}), "threads")
    assert ranks <= sum(threads) <= max(ranks, os.cpu_count())


def test_a_rank_keeps_to_the_core_that_it_is_bound_to(command, tmp_path):
    core, report = str(max(os.sched_getaffinity(0))), tmp_path / "report.json"
    done = launch(wrapped(command(*GRID, *CPU, "--json", report), "taskset", "-c", core))
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(report.read_text())["binding"]
    assert (row["cores"], row["threads"]) == (core, 1)


def test_a_run_without_a_launcher_needs_no_daemon_and_no_folder(command, tmp_path, monkeypatch):
    """Open MPI's daemon could not make its session folder inside a file."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("OMPI_MCA_orte_top_session_dir", str(tmp_path / "file" / "session"))
    report = tmp_path / "report.json"
    done = launch(command(*GRID, "--json", report)[3:])
    assert done.returncode == 0, done.stderr
    variables = json.loads(report.read_text())["environment"].get("variables", {})
    assert variables.items() <= os.environ.items()


def test_omp_num_threads_lowers_the_count_and_the_option_sets_it(run):
    one = {"OMP_NUM_THREADS": "1"}
    assert column(run(*GRID, *CPU, env=one), "threads") == [1]
    assert column(run(*GRID, *CPU, "--threads", 3, env=one), "threads") == [3]


def test_an_arena_beyond_the_host_is_lowered(run):
    result = run(*GRID, *CPU, "--arena", "900000GB", ranks=2)
    assert 2 * result.report["memory"]["arena_bytes"] < column(result, "device_bytes")[0]
    assert result.stderr.count("--arena is more") == 1


def test_an_address_space_limit_is_an_ordinary_lack_of_memory(command, tmp_path):
    limit, report = 3 << 30, tmp_path / "report.json"
    words = command("-p", 450, 450, 450, *CPU, "--no-fallback", "--json", report)
    done = launch(wrapped(words, "prlimit", f"--as={limit}"))
    assert done.returncode == 4, done.stderr
    assert limit / 4 < json.loads(report.read_text())["memory"]["arena_bytes"] < limit


@pytest.mark.gpu
@pytest.mark.parametrize(("extra", "computing"), [((), 1), (("--share-gpu",), 3)])
def test_ranks_on_one_gpu(run, extra, computing):
    result = run(*GRID, "--gpu-map", 0, *extra, ranks=3)
    (uuid,) = set(column(result, "uuid"))
    assert uuid[len("GPU-") :] in launch(["nvidia-smi", "-L"]).stdout
    assert result.report["computing_ranks"] == sum(column(result, "computes")) == computing


@pytest.mark.gpu
def test_a_rank_without_a_gpu_is_named(command):
    words = command(*GRID, "--backend", "auto")
    done = launch([*words, ":", *wrapped(words, "env", "CUDA_VISIBLE_DEVICES=")[1:]])
    assert done.returncode == 1
    assert done.stderr.count(f"rank 1 on host {os.uname().nodename} sees no GPU") == 1


@pytest.mark.gpu
def test_direct_halos_need_a_cuda_aware_mpi(run):
    halos = run(*GRID, "--share-gpu", ranks=2).report["halos"]
    if "not CUDA-aware" not in halos["reason"]:
        pytest.skip(halos["reason"])
    assert halos["path"] == "host"
    assert "CUDA-aware" in run(*GRID, "--halos", "direct", ranks=2, code=2).report["message"]

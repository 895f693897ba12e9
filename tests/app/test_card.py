"""Runs at the scale of a whole card of 80 GB or more. They need it to themselves."""

import ctypes
import json
import signal
import subprocess

import pytest
from p7study.benchmark.card import sampling

pytestmark = pytest.mark.gpu


def cube(n):
    return "-p", n, n, n


@pytest.fixture
def crowded_card():
    """This process holds four fifths of the first card."""
    driver = ctypes.CDLL("libcuda.so.1")
    context, block = ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    assert driver.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(total.value * 4 // 5)) == 0
    yield total.value
    driver.cuDevicePrimaryCtxReset_v2(0)


def test_a_hopeless_size_takes_nothing(run):
    assert run(*cube(2000), code=4).report["memory"]["peak_bytes"] < 1e6


def test_the_peak_is_what_the_driver_sees_and_the_model_says(run):
    with sampling(True) as idle:
        run(*cube(16), "-r", 50)
    for line in ("--precond amg", "--precond classical", "--precond structured", "--steps 3"):
        problem = (*cube(400), *line.split())
        with sampling(True) as busy:
            peak = run(*problem, "-r", 4).report["memory"]["peak_bytes"]
        assert abs(busy.peak_bytes() - idle.peak_bytes() - peak) <= 0.05 * peak + 128e6
        predicted = run(*problem, "--dry-run").report["memory"]["predicted_bytes"]
        assert predicted == pytest.approx(peak, rel=0.1)


def test_find_max_finds_the_edge_of_the_card(run):
    report = run("--find-max").report
    n, memory = report["find_max"]["n"], report["memory"]
    assert {"n": n + 1, "status": "out_of_memory"}.items() <= min(
        (one for one in report["find_max"]["tries"] if one["n"] > n), key=lambda one: one["n"]
    ).items()
    assert memory["peak_bytes"] > 0.97 * memory["arena_bytes"] > 70e9


def test_runs_beside_a_process_that_holds_most_of_the_card(run, crowded_card):
    too_large = cube(round((0.25 * crowded_card / 92) ** (1 / 3)))
    assert run(*cube(128), "--gpu-map", 0, ranks=8).report["computing_ranks"] == 1
    assert "--precond structured" in run(*too_large, code=4).report["message"]
    run(*too_large, "--precond", "structured")
    refused = run(*too_large, "--no-fallback", "--arena", "90%", code=4).report["message"]
    assert "other programs hold the memory" in refused


def test_vectors_above_2_gib_are_resumed_on_other_ranks(command, run, tmp_path):
    line = (*cube(700), "--precond", "amg", "--checkpoint", "saved")
    alone = command(*line, "--json", "stopped.json")[3:]
    with subprocess.Popen(alone, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as job:
        next(row for row in job.stdout if row.split()[:2] == ["iteration", "3"])
        job.send_signal(signal.SIGUSR1)
        job.communicate(timeout=600)
    stopped = json.loads((tmp_path / "stopped.json").read_text())
    assert (job.returncode, stopped["status"]) == (5, "stopped")
    assert stopped["nonzeros"] > 2**31
    rest = run(*line, "--resume", "--share-gpu", ranks=2).report
    assert rest["resumed_from_iteration"] == stopped["iterations"] >= 3
    assert rest["relative_residual"] <= 1e-8
    for path in (tmp_path / "saved").iterdir():
        path.unlink()


@pytest.mark.parametrize(("first", "second"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_run_is_resumed_on_the_other_back_end(run, first, second):
    line = (*cube(30), "--checkpoint", "saved")
    run(*line, "--backend", first, "--max-iters", 6, code=3)
    rest = run(*line, "--backend", second, "--resume").report
    assert (rest["backend"], rest["resumed_from_iteration"]) == (second, 6)
    assert rest["relative_residual"] <= 1e-8


def test_cusparse_takes_the_same_iterations(run):
    own = run(*cube(128)).report["iterations"]
    for algorithm in ("alg1", "alg2", "alg3"):
        assert abs(run(*cube(128), "--spgemm", algorithm).report["iterations"] - own) <= 1
    slabs = run(*cube(550), "--vendor-spmv", "--precond", "amg").report
    assert slabs["nonzeros"] > 2**30 and slabs["iterations"] <= 1.5 * own

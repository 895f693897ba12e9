"""The memory model against real runs."""

import os
import re

import pytest


@pytest.mark.parametrize(
    ("line", "ranks"),
    [
        ("--precond classical", 2),
        ("--precond aggregation --all-double --bc periodic", 1),
        ("--coeff jump:1000", 1),
        ("--coeff lognormal:2", 1),
        ("--coeff lognormal:7", 1),
        ("--aniso 1,100,1", 1),
        ("--smoother gauss-seidel", 1),
        pytest.param("--vendor-spmv", 1, marks=pytest.mark.gpu),
        ("--precond ilu0", 1),
        ("--precond jacobi --solver bicgstab", 1),
        ("--precond structured --write-system system.mtx", 1),
        ("--steps 2 --tol 100", 1),
        ("--steps 4 --tol 100 --plain-levels 0", 1),
        ("--steps 3 --tol 100 --precond classical", 2),
    ],
)
def test_the_model_is_within_a_tenth(run, line, ranks):
    # A GPU stores small levels otherwise, so there the model holds only from 128³ on.
    on_gpu = os.environ.get("P7_TEST_BACKEND") == "cuda"
    grid = (128, 128, 128) if on_gpu else (80, 72, 76)
    problem = ("-p", *grid, *line.split(), "--max-iters", 1)
    real = run(*problem, "--share-gpu", ranks=ranks, code=None).report["memory"]
    dry = run(*problem, "--dry-run", "--ranks", ranks).report["memory"]
    assert dry["predicted_bytes"] == pytest.approx(real["peak_bytes"], rel=0.1)


def test_what_the_message_offers_does_fit(run):
    tight = ("--arena", "5MB", "--no-fallback", "--share-gpu")
    grid = ("-p", 48, 48, 48)
    message = run(*grid, *tight, code=4).report["message"]
    side = re.search(r"model: a grid of (\d+) x", message)[1]
    assert run("-p", side, side, side, *tight).report["memory"]["peak_bytes"] > 3.5e6
    run(*grid, *tight, ranks=re.search(r"on (\d+) ranks", message)[1])
    run(*grid, *tight, "--arena", "".join(re.search(r"--arena of (\S+) (\w+)", message).groups()))


def test_no_size_overflows_the_model(run):
    report = run("-p", 1000000, 1000000, 1000000, "--dry-run").report
    assert report["memory"]["predicted_bytes"] == 2**63 - 1

"""The memory model against real runs."""

import os
import random
import re

import h5py
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

CUBE = ("-p", 48, 48, 48)
PAIRS = "--selector pairwise --pairwise-passes 1"
# A solve that ends at once has allocated all that a longer one does, but for GMRES.
AT_ONCE = ("--tol", 100, "--share-gpu")
SEEDS = range(int(os.environ.get("P7_MODEL_SEEDS", "10")))


def compare(run, *problem, ranks=1):
    """The predicted peak over the real one."""
    real = run(*problem, "--share-gpu", ranks=ranks, code=None).report
    assert real["status"] in ("converged", "not_converged"), real["message"]
    dry = run(*problem, "--dry-run", "--ranks", ranks).report
    return dry["memory"]["predicted_bytes"] / real["memory"]["peak_bytes"]


def random_problem(seed):
    """A grid with options, and a rank count."""
    draw = random.Random(seed)
    multigrid = {
        "cycle": ["w", "f", "k"],
        "max-levels": [2, 3, 4],
        "coarse-rows": [20, 500, 2000],
        "smoother": ["jacobi", "chebyshev", "gauss-seidel", "symmetric-gauss-seidel", "dilu"],
    }
    aggregation = {**multigrid, "plain-levels": [0, 2, 10]}
    strength = {"strength": [0.05, 0.5, 0.9]}
    classical = {"selector": ["hmis"], "aggressive-levels": [0, 2], "interp-width": [2, 6]}
    method, choices = draw.choice(
        [
            ("--precond amg", {**aggregation, **strength}),
            ("--precond classical", {**multigrid, **strength, **classical}),
            ("--selector pairwise", {**aggregation, "pairwise-passes": [2, 4]}),
            ("--precond structured", {}),
            draw.choice([("--precond ilu0", {}), ("--precond parilut", {"ilu-fill": [1, 3]})]),
        ]
    )
    choices |= {
        "all-double": ["yes"],
        "aniso": ["100,1,1", "1,1,1000", "1,10,100", "1,50,50"],
        "bc": ["neumann", "periodic", "periodic,dirichlet,neumann"],
        "coeff": ["jump:1e4", "lognormal:1", "lognormal:3"],
        "steps": [2, 3],
    }
    grid = draw.choice([(48, 48, 48), (57, 50, 61), (80, 72, 76), (600, 500, 1), (5000, 8, 8)])
    words = ["-p", *grid, *method.split()]
    words += ["--solver", draw.choice(["cg", "cg", "fcg", "bicgstab", "idr", "richardson"])]
    words += [f"--{name}={draw.choice(v)}" for name, v in choices.items() if draw.random() < 0.35]
    return words, draw.choice([1, 1, 2, 3, 4])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_options_are_within_15_percent(run, seed):
    problem, ranks = random_problem(seed)
    assert compare(run, *problem, *AT_ONCE, ranks=ranks) == pytest.approx(1, abs=0.15), problem


@pytest.mark.parametrize(
    "line", [PAIRS, "--precond parilut --ilu-fill 6", "--coeff lognormal:1 --strength 0.9"]
)
@pytest.mark.parametrize("ranks", [1, 3])
def test_heavy_hierarchies_are_within_15_percent(run, line, ranks):
    assert compare(run, *CUBE, *line.split(), *AT_ONCE, ranks=ranks) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("ranks", [1, 3, 4])
def test_the_defaults_are_within_a_tenth(run, ranks):
    assert compare(run, *CUBE, ranks=ranks) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("line", ["amg --coeff lognormal:1", "structured"])
def test_self_halos_are_counted(run, line):
    plain = (*CUBE, "--bc", "periodic", "--precond", *line.split(), *AT_ONCE)
    assert compare(run, *plain, "--self-halos") == pytest.approx(compare(run, *plain), abs=0.05)


@pytest.mark.parametrize("option", ["--write-matrix", "-om"])
def test_writing_the_matrix_is_counted(run, option):
    problem = (*CUBE, "--precond", "structured", option, "a.mtx")
    predicted = run(*problem, "--dry-run").report["memory"]["predicted_bytes"]
    assert predicted == pytest.approx(run(*problem).report["memory"]["peak_bytes"], rel=0.15)


def test_an_odd_grid_is_sampled_with_odd_axes(run):
    problem = ("-p", 101, 99, 103, "--selector", "pairwise", *AT_ONCE)
    assert compare(run, *problem) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("line", "ranks"),
    [("--solver gmres --coeff lognormal:2", 1), ("--solver fgmres --precond classical", 3)],
)
def test_gmres_with_a_full_basis_stays_below_its_bound(run, line, ranks):
    problem = ("-p", 80, 72, 76, *line.split(), "--restart", 4, "--max-iters", 6)
    assert 1 <= compare(run, *problem, ranks=ranks) <= 1.15


def write_field(path, kind, shape):
    noise = np.random.default_rng(7).standard_normal(shape)
    layer = np.indices(shape)[0]
    with h5py.File(path, "w") as file:
        file["coefficient"] = {
            "blobs": lambda: np.where(gaussian_filter(noise, 4) > 0, 1e4, 1.0),
            "layers": lambda: np.where(layer % 2, 1e3, 1.0),
            "rough top": lambda: np.where(layer >= shape[0] // 2, np.exp(3 * noise), 1.0),
        }[kind]()


@pytest.mark.parametrize(
    ("kind", "line", "ranks"),
    [
        ("blobs", "", 1),
        ("layers", "--precond structured", 1),
        ("rough top", "--strength 0.9", 1),
        ("rough top", "--strength 0.9", 2),
    ],
)
def test_a_coefficient_file_is_sampled(run, tmp_path, kind, line, ranks):
    write_field(tmp_path / "k.h5", kind, (96, 72, 80))
    problem = ("-p", 80, 72, 96, "--coeff", "k.h5", *line.split(), *AT_ONCE)
    assert compare(run, *problem, ranks=ranks) == pytest.approx(1, abs=0.15)


def test_a_huge_file_is_read_only_in_part(run, tmp_path):
    with h5py.File(tmp_path / "k.h5", "w") as file:
        k = file.create_dataset("coefficient", (4000,) * 3, "f8", chunks=(32,) * 3, fillvalue=2)
        k[:32, :32, :32] = 3
    report = run("-p", 4000, 4000, 4000, "--coeff", "k.h5", "--dry-run").report
    # The peak is the CSR's 92 bytes per row and the coefficient's 8.
    assert report["memory"]["predicted_bytes"] == pytest.approx(100 * 4000**3, rel=0.05)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_dry_run_refuses_a_file_of_another_shape(run, tmp_path, ranks):
    write_field(tmp_path / "k.h5", "layers", (4, 5, 6))
    assert "4 x 5 x 6" in run(*CUBE, "--coeff", "k.h5", "--dry-run", ranks=ranks, code=2).stderr


def test_a_gpu_is_predicted_without_one(run):
    dry = ("-p", 300, 300, 300, "--dry-run", "--backend", "cuda", "--ranks", 1)
    own, vendor = (run(*dry, *more).report["memory"] for more in ((), ("--vendor-spmv",)))
    assert own["predicted_bytes"] == pytest.approx(92 * 300**3, rel=0.05)
    # cuSPARSE keeps the CSR through the solve, beside all that the own kernels need.
    assert vendor["predicted_bytes"] > own["predicted_phases"]["solve"] + 92 * 300**3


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
    message = run(*CUBE, *tight, code=4).report["message"]
    side = re.search(r"model: a grid of (\d+) x", message)[1]
    assert run("-p", side, side, side, *tight).report["memory"]["peak_bytes"] > 3.5e6
    run(*CUBE, *tight, ranks=re.search(r"on (\d+) ranks", message)[1])
    run(*CUBE, *tight, "--arena", "".join(re.search(r"--arena of (\S+) (\w+)", message).groups()))


@pytest.mark.parametrize(
    ("grid", "line", "arena", "ranks"),
    [
        ((48, 48, 48), PAIRS, "30MB", 1),
        ((48, 48, 48), PAIRS, "10MB", 3),
        ((48, 48, 48), "--precond parilut --ilu-fill 3 --solver bicgstab", "20MB", 2),
        ((400, 300, 1), "--coeff lognormal:2 --precond classical --steps 2", "4MB", 3),
    ],
)
def test_the_advice_for_other_methods_solves(run, grid, line, arena, ranks):
    rest = (*line.split(), "--no-fallback", "--share-gpu", "--tol", 0.01, "--arena", arena)
    message = run("-p", *grid, *rest, ranks=ranks, code=4).report["message"]
    smaller = re.search(r"model: a grid of (\d+) x (\d+) x (\d+)", message).groups()
    memory = run("-p", *smaller, *rest, ranks=ranks).report["memory"]
    assert memory["peak_bytes"] > 0.5 * memory["arena_bytes"]
    larger = "".join(re.search(r"--arena of (\S+) (\w+)", message).groups())
    run("-p", *grid, *rest, "--arena", larger, ranks=ranks)


@pytest.mark.parametrize(("precond", "ranks"), [("amg", 3), ("structured", 1)])
def test_the_advice_leaves_room_for_a_high_contrast(run, precond, ranks):
    hard = ("-p", 27, 27, 27, "--coeff", "jump:1e13", "--rhs", "manufactured", "--share-gpu")
    line = (*hard, "--precond", precond)
    message = run(*line, "--arena", "300kB", ranks=ranks, code=4).report["message"]
    larger = "".join(re.search(r"--arena of (\S+) (\w+)", message).groups())
    run(*line, "--arena", larger, ranks=ranks)


def test_no_size_overflows_the_model(run):
    report = run("-p", 1000000, 1000000, 1000000, "--dry-run").report
    assert report["memory"]["predicted_bytes"] == 2**63 - 1

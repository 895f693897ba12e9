"""The benchmark's answers, against the sine transform, and how runs end."""

import h5py
import numpy as np
import pytest
from scipy.fft import dstn, idstn
from sine_transform import eigenvalues, sine_answer

HIERARCHIES = ["classical", "aggregation"]


def grid(*cells):
    return ("-p", *(cells * 3)[:3])


def true_residual(x):
    product = idstn(dstn(x, type=1) * eigenvalues(x.shape), type=1)
    return np.linalg.norm(1 - product) / np.sqrt(x.size)


def assert_near(x, expected, tolerance=1e-6):
    assert x.shape == expected.shape
    assert np.abs(x - expected).max() <= tolerance * np.abs(expected).max()


@pytest.fixture
def solve(run, tmp_path):
    """Gives the report and the solution."""

    def launch(*arguments, **keywords):
        report = run(*arguments, "--output", "x.h5", **keywords).report
        with h5py.File(tmp_path / "x.h5") as file:
            return report, file["solution"][...]

    return launch


@pytest.fixture
def field(tmp_path):
    def write(dataset, values):
        with h5py.File(tmp_path / f"{dataset}.h5", "w") as file:
            file[dataset] = values
        return f"{dataset}.h5"

    return write


@pytest.mark.parametrize("precond", HIERARCHIES)
def test_any_rank_count_gives_the_sine_answer(solve, precond):
    iterations = []
    for ranks in (1, 2, 3, 4, 7):
        report, x = solve(*grid(30), "--precond", precond, "--share-gpu", ranks=ranks)
        assert_near(x, sine_answer(np.ones((30, 30, 30))))
        assert report["relative_residual"] == pytest.approx(true_residual(x), rel=1e-3)
        assert report["relative_residual"] <= 1e-8
        assert len(report["levels"]) > 1
        iterations.append(report["iterations"])
    assert max(iterations) <= min(40, 1.2 * min(iterations))


@pytest.mark.parametrize("precond", HIERARCHIES)
def test_iterations_hardly_grow_with_the_grid(run, precond):
    small, large = (run(*grid(n), "--precond", precond).report["iterations"] for n in (40, 120))
    assert large <= min(40, 1.5 * small)


@pytest.mark.parametrize("ranks", [1, 3, 7])
def test_awkward_shapes(run, solve, ranks):
    plain = run(*grid(32)).report["iterations"]
    for cells in [(31, 37, 41), (97, 1, 1), (2, 2, 101), (64, 64, 1)]:
        report, x = solve(*grid(*cells), "--share-gpu", ranks=ranks)
        assert_near(x, sine_answer(np.ones(cells[::-1])))
        assert report["iterations"] <= 1.5 * plain, cells


@pytest.mark.parametrize(
    ("n", "ranks", "values"),
    [(1, 4, [1 / 6]), (2, 11, [1 / 3]), (3, 2, [22 / 51, 9 / 17, 67 / 102, 14 / 17])],
)
def test_more_ranks_than_cells(solve, n, ranks, values):
    inner = (np.arange(n) == 1) & (n == 3)
    _, x = solve(*grid(n), ranks=ranks)
    assert_near(x, np.array(values)[sum(np.ix_(*[inner.astype(int)] * 3))])


@pytest.mark.parametrize(("precond", "ranks"), [("classical", 3), ("aggregation", 3), ("amg", 1)])
def test_runs_repeat_bit_for_bit(solve, precond, ranks):
    line = (*grid(24), "--coeff", "lognormal:1", "--precond", precond)
    first, x = solve(*line, ranks=ranks)
    tenth, y = solve(*line, "-r", 10, ranks=ranks)
    assert (tenth["levels"], tenth["residual_history"]) == (
        first["levels"],
        first["residual_history"],
    )
    assert [r["relative_residual"] for r in tenth["rounds"]] == [first["relative_residual"]] * 10
    assert x.tobytes() == y.tobytes()


@pytest.mark.parametrize("line", ["--precond jacobi", "--precond none", "--all-double"])
def test_other_ways_to_the_answer(solve, line):
    _, x = solve(*grid(12, 10, 9), *line.split(), ranks=2)
    assert_near(x, sine_answer(np.ones((9, 10, 12))))


def test_scales_beyond_single_precision(solve, field):
    ones = np.ones((16, 16, 16))
    plain, x = solve(*grid(16))
    for scale in (1e-60, 1e60):
        for line, factor in [
            (("--rhs", field("rhs", scale * ones)), scale),
            (("--aniso", f"{scale},{scale},{scale}"), 1 / scale),
        ]:
            report, y = solve(*grid(16), *line)
            assert_near(y / factor, x)
            assert report["iterations"] == plain["iterations"]


def test_nothing_to_do(solve, field):
    report, x = solve(*grid(5), "--rhs", field("rhs", np.zeros((5, 5, 5))))
    assert (report["iterations"], report["relative_residual"], x.any()) == (0, 0, False)
    exact = field("solution", sine_answer(np.ones((5, 5, 5))))
    report, _ = solve(*grid(5), "--x0", exact, "--exact", exact, ranks=2)
    assert (report["iterations"], report["error_l2"]) == (0, 0)


def test_the_error_is_a_root_mean_square(solve, field):
    exact = np.random.default_rng(1).random((4, 5, 6))
    report, x = solve(*grid(6, 5, 4), "--exact", field("solution", exact), ranks=3)
    assert report["error_l2"] == pytest.approx(np.sqrt(np.mean((x - exact) ** 2)))


def test_the_iteration_limit_reports_the_true_residual(solve):
    report, x = solve(*grid(32), "--max-iters", 1, code=3)
    assert (report["status"], report["iterations"]) == ("not_converged", 1)
    assert report["relative_residual"] == pytest.approx(true_residual(x))


def test_an_unreachable_tolerance_is_stagnation(run):
    report = run(*grid(32), "--tol", 1e-18, code=3).report
    assert "stagnat" in report["message"]
    assert report["iterations"] < 200
    assert 1e-18 < report["relative_residual"] < 1e-12


def test_fixed_iterations_go_past_the_tolerance(run):
    line = (*grid(16), "--fixed-iterations", "--max-iters")
    assert run(*line, 12, "--tol", 0.1).report["iterations"] == 12
    rounds = run(*line, 2, "-r", 3, code=3).report["rounds"]
    assert [r["iterations"] for r in rounds] == [2, 2, 2]


def test_divergence_is_named(run):
    line = "--solver richardson --precond smoother --smoother jacobi --weight 5"
    report = run(*grid(8), *line.split(), code=3).report
    assert "diverge" in report["message"]
    assert report["relative_residual"] != 0


@pytest.mark.parametrize(("norm", "value"), [("l2", np.nan), ("l1", np.inf), ("max", np.nan)])
def test_a_right_hand_side_that_is_not_finite(run, field, norm, value):
    b = np.ones((4, 4, 4))
    b[3, 3, 2] = value
    report = run(*grid(4), "--rhs", field("rhs", b), "--norm", norm, ranks=3, code=2).report
    assert "row 6" in report["message"]


@pytest.mark.parametrize(("kind", "ranks"), [("neumann", 1), ("neumann", 3), ("periodic", 4)])
def test_singular_problems(run, solve, field, kind, ranks):
    b = np.zeros((10, 6, 4))
    b[0, 0, 0], b[-1, -1, -1] = 1, -1
    line = (*grid(4, 6, 10), "--bc", kind)
    _, x = solve(*line, "--rhs", field("rhs", b), ranks=ranks)
    padded = np.pad(x, 1, mode="edge" if kind == "neumann" else "wrap")
    around = sum(np.roll(padded, shift, axis) for shift in (1, -1) for axis in range(3))
    assert_near(6 * x - around[1:-1, 1:-1, 1:-1], b)
    assert abs(x.mean()) < 1e-12
    assert run(*line, "--rhs", "ones", ranks=ranks, code=2).report["status"] == "bad_input"


@pytest.mark.parametrize("weight", [100, 10000])
def test_anisotropy_costs_at_most_twice_the_iterations(run, weight):
    plain = run(*grid(32), "--selector", "mis2").report["iterations"]
    for aniso in (f"{weight},1,1", f"1,{weight},1", f"1,1,{weight}"):
        assert run(*grid(32), "--aniso", aniso).report["iterations"] <= 2 * plain, aniso

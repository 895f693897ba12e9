"""poisson7-benchmark, its matrices and its driver for hypre."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from job_tools import call, tool_words, write_script
from p7study.benchmark import card, cases, markdown, matrices, peers, suite, suite_files
from system_files import read_petsc

needs_hypre = pytest.mark.skipif(
    not Path("/usr/include/hypre/HYPRE.h").exists(), reason="libhypre-dev is missing"
)
HYPRE_OUTPUT = """PCG Setup:
  wall clock time = {0} seconds
PCG Solve:
  wall clock time = 0.500000 seconds
Iterations = 27
Final Relative Residual Norm = {1}
"""


@pytest.fixture
def measure(tmp_path, command):
    launcher, _, _, program, *_ = command()

    def run(*words, env=None, more=()):
        own = ["--program", program, "--launcher", f"{launcher} -n {{ranks}}", "--backend", "cpu"]
        done = call(tool_words("benchmark", *words, *own, "--rounds", 2, *more), tmp_path, env=env)
        assert done.stdout == (tmp_path / "benchmark" / "benchmark.md").read_text()
        return json.loads((tmp_path / "benchmark" / "benchmark.json").read_text()), done.stdout

    return run


def test_the_matrices_are_the_laplacians(tmp_path):
    def written(points, shuffled):
        matrices.write_stencil(tmp_path / "a", 4, points, shuffled)
        return read_petsc(tmp_path / "a")[0].toarray()

    near = np.eye(4, k=1) + np.eye(4) + np.eye(4, k=-1)
    assert np.array_equal(written(27, False), 27 * np.eye(64) - np.kron(near, np.kron(near, near)))
    line = scipy.sparse.csr_matrix(3 * np.eye(4) - near)
    seven = scipy.sparse.kronsum(line, scipy.sparse.kronsum(line, line)).toarray()
    shuffled = written(7, True)
    assert np.array_equal(written(7, False), seven) and not np.array_equal(shuffled, seven)
    assert np.allclose(np.linalg.eigvalsh(shuffled), np.linalg.eigvalsh(seven))


@needs_hypre
def test_hypre_solves_our_matrix(run, tmp_path, command):
    driver = peers.build_driver(tmp_path)
    run("-p", 13, 13, 13, "--coeff", "lognormal:1", "--output", "x.h5")
    with h5py.File(tmp_path / "x.h5") as file:
        ours = file["solution"][...].sum()
    for solver in ("boomeramg", "pfmg"):
        printed = call([*command(ranks=4)[:3], driver, solver, 13, 1, 1], tmp_path).stdout
        assert peers.parse_driver(printed)["solution_sum"] == pytest.approx(ours, rel=1e-7)


@needs_hypre
def test_another_programs_results_are_kept(tmp_path):
    (tmp_path / "benchmark.md").write_text("mine")
    assert "use --out" in call(tool_words("benchmark", "--out", "."), tmp_path, code=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@needs_hypre
def test_the_cpu_benchmark(measure, tmp_path):
    names = ["amg-16", "structured-16-lognormal", "amg-6-27point", "counts-10", "cores-8"]
    results, text = measure(*names, "--profile", "amg-16", "--count-ranks", 1, 2)
    amg, structured, matrix = results["cases"]
    solvers = [[(p["solver"], p["status"]) for p in c["peers"]] for c in (amg, structured, matrix)]
    assert solvers == [[("hypre BoomerAMG", "converged")], [("hypre PFMG", "converged")], []]
    report = json.loads((tmp_path / "benchmark/runs/amg-16.json").read_text())
    cold, warm = (r["setup_seconds"] + r["solve_seconds"] for r in report["rounds"])
    assert (amg["first_seconds"], amg["seconds"], report["ranks"]) == (cold, warm, 2)
    assert amg["arena_bytes_per_unknown"] == 2 * report["memory"]["peak_bytes"] / 16**3
    kernel = next(kernel for kernel in amg["kernels"] if kernel["bytes"])
    rate = kernel["share_of_triad"] * results["triad"]["rank_bytes_per_second"]
    assert rate == pytest.approx(kernel["bytes"] / kernel["seconds"])
    assert [row["messages_by_level"][0] > 0 for row in results["counts"]] == [False, True]
    assert [(row["ranks"], row["threads"]) for row in results["cores"]] == [(1, 1), (2, 1), (1, 2)]
    assert results["projection"]["points"][-1]["unknowns"] == 4096 * 16**3 / 2
    assert "A model, not a measurement" in text and "quoted" not in text


def test_scaling_is_modelled_from_runs_with_self_halos(measure, tmp_path):
    free = ["--latency=1e-9", "--node-latency=1e-9", "--bandwidth=1e9", "--node-bandwidth=1e9"]
    results, text = measure("structured-36-scaling", *free, "--gpus-per-node", 8)
    (case,) = results["scaling"]
    plain, whole, *_, least = case["runs"]
    assert [run["edge"] for run in case["runs"]] == [36, 36, 18, 9, 5]
    report = json.loads((tmp_path / "benchmark/runs/structured-36-scaling-36.json").read_text())
    assert (report["ranks"], report["config"]["self-halos"]) == (1, False)
    assert case["weak"][-1]["exchanges"] > case["weak"][0]["exchanges"] > 0
    assert case["weak"][-1]["efficiency"] == pytest.approx(plain["seconds"] / whole["seconds"])
    solve = least["solve_seconds"] * whole["iterations"] / least["iterations"]
    assert case["strong"][-1]["seconds"] == pytest.approx(least["setup_seconds"] + solve)
    assert "weak (model)" in text and "strong (model)" in text and "node of 8 GPUs" in text


def test_scaling_that_cannot_run_is_said(measure, tmp_path):
    assert "32 or more" in call(tool_words("benchmark", "amg-31-scaling"), tmp_path, code=2).stderr
    results, text = measure("amg-128-scaling", more=["--", "--arena=4MB"])
    assert results["scaling"][0]["status"] == "out_of_memory"
    assert "out_of_memory" in text and "(model)" not in text


def test_programs_of_peers_are_read_and_judged(measure, tmp_path, command):
    """poisson7 takes AMGX's command line and prints its lines, so it stands in for AMGX."""
    amgx = write_script(tmp_path / "amgx", f'exec "{command()[3]}" "$@" --backend cpu')
    two_rounds = HYPRE_OUTPUT.format(9, 1e-9) + HYPRE_OUTPUT.format(0.25, 1e-9)
    ij = write_script(tmp_path / "ij", f"echo '{two_rounds}'")
    struct = write_script(tmp_path / "struct", f"echo '{HYPRE_OUTPUT.format(1, 1e-5)}'")
    programs = ["--amgx", amgx, "--hypre-ij", ij, "--hypre-struct", struct]
    amg, structured = measure("amg-16", "structured-8", *programs)[0]["cases"]
    assert [(p["status"], p["iterations"] > 5) for p in amg["peers"]] == [("converged", True)] * 2
    assert (amg["peers"][0]["seconds"], amg["peers"][0]["iterations"]) == (0.75, 27)
    assert [peer["status"] for peer in structured["peers"]] == ["not_converged"]


def test_a_missing_hypre_is_said(measure):
    results, text = measure("amg-4", env={"P7_HYPRE_FLAGS": "-lno_such_hypre"})
    assert results["cases"][0]["peers"] == [] and "hypre was not run" in text


def test_figures_are_quoted_for_their_own_problem_only():
    def quoted(name, measured=()):
        return [round(row["seconds"], 2) for row in peers.quoted(cases.parse(name), measured)]

    assert quoted("amg-600") == [4.06, 5.87] and quoted("amg-600", ["amgx"]) == [4.06]
    assert quoted("amg-599") == quoted("amg-600-lognormal") == quoted("amg-256-shuffled") == []


def test_the_peak_of_the_cards_is_their_rise(tmp_path, monkeypatch):
    lines = "GPU-a, 100\nGPU-b, 7\nGPU-a, 612\nGPU-b, [N/A]\nGPU-a, 300\n"
    write_script(tmp_path / "nvidia-smi", f"cat <<<'{lines}'; exec sleep 300")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with card.sampling(True) as samples:
        pass
    assert samples.peak_bytes() == 512 * 2**20


def test_the_suites_systems_are_of_their_kinds(tmp_path):
    for name, file in suite_files.provide(tmp_path, cases.SUITE.split(), 0.1, 3).items():
        A, b = read_petsc(file.path)
        assert A.shape == (file.rows(), len(b)) and b.any() and A.diagonal().min() > 0
        assert (abs(A - A.T).max() > 1e-12 * abs(A).max()) == (name in cases.UNSYMMETRIC)
        full = peers.BASELINES["suite"]["systems"][name]["unknowns"]
        assert 0.2e-3 < len(b) / full < 1.6e-3


@needs_hypre
def test_the_suite_runs_beside_hypre_and_keeps_its_files(measure, tmp_path):
    results, text = measure(
        "pores", "convection", "--scale=0.1", "--seed=2", more=["--", "--precond=ilu0"]
    )
    for row in results["suite"]:
        A, b = read_petsc(tmp_path / f"benchmark/matrices/{row['case']}-scale0.1-seed2.petsc")
        exact = scipy.sparse.linalg.spsolve(A.tocsc(), b).sum()
        for levels in (0, 1):
            log = tmp_path / f"benchmark/runs/{row['case']}-boomeramg-{levels}.log"
            assert peers.parse_driver(log.read_text())["solution_sum"] == pytest.approx(exact, 1e-5)
        assert row["speed"] == min(peer["seconds"] for peer in row["peers"]) / row["seconds"]
    speeds = [row["speed"] for row in results["suite"]]
    assert f"{np.sqrt(np.prod(speeds)):.2f} in the geometric mean, and {min(speeds):.2f}" in text
    assert results["ranks"] == 1 and "quoted" not in text
    folder = tmp_path / "benchmark/matrices"
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    other = suite_files.provide(folder, ["pores"], 0.1, 1)["pores"].path.read_bytes()
    assert suite_files.provide(folder, ["pores"], 0.1, 2)["pores"].path.read_bytes() != other
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert (
        "0.1 to 3" in call(tool_words("benchmark", "suite", "--scale=9"), tmp_path, code=2).stderr
    )


def test_the_suite_quotes_hypre_for_its_own_systems_only(tmp_path):
    def row(name, scale, **ours):
        stated = suite.quoted(suite_files.SystemFile(name, scale, 1, tmp_path))
        found = {"case": name, "unknowns": 10**6, "seed": 1, "ranks": 1, "peers": stated, **ours}
        return found | suite.compare(found)

    solved = {
        "status": "converged",
        "iterations": 9,
        "seconds": 0.01,
        "arena_bytes_per_unknown": 421,
    }
    rows = [row("cube", 1, **solved), row("tets", 0.5, **solved), row("wall", 1, status="failed")]
    results = {"suite": rows, "suite_summary": suite.summary(rows)}
    text = "\n".join(
        markdown.suite(results | {"baselines": {"card": "a card", "suite_method": ""}})
    )
    assert [(r["speed"], r["memory"]) for r in rows] == [(4.7, 1), (None, None), (None, None)]
    assert "did not solve wall" in text and "BoomerAMG (quoted)" in text and "a card" in text

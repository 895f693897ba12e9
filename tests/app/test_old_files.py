"""Files that release 0.1.0 wrote, with its own preconditioners.

A case's folder is named after the ranks that wrote it. It holds the checkpoint of an unfinished run
and that release's solution to 1e-11. In the study's reports, only the paths have been shortened.
"""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from job_tools import call, read_rows, tool_words
from scipy import sparse
from study_pages import Page
from system_files import solve, write_market

SAMPLES = Path(__file__).parent / "samples" / "release-0.1.0"
GRID = "-p 9 9 9 "
CASES = {
    "amg-np1": GRID,
    "structured-np3": GRID + "--precond structured",
    "lognormal-np1": GRID
    + "--coeff lognormal:1 --precond structured --bc neumann,periodic,neumann",
    "field-np3": GRID + "--coeff k.h5 --rhs manufactured",
    "matrix-np3": "-m a.mtx --rhs random",
    "steps-np1": GRID + "--coeff lognormal:1 --steps 3",
}


@pytest.fixture(autouse=True)
def _with_the_samples(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("case", CASES)
def test_a_checkpoint_leads_to_the_old_solution(run, tmp_path, case):
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(9, 9))
    write_market(tmp_path / "a.mtx", sparse.kronsum(sparse.kronsum(line, 2 * line), 3 * line))
    (checkpoint,) = (SAMPLES / case).glob("checkpoint-*")
    with h5py.File(checkpoint) as file:
        iterations = file.attrs["earlier_iterations"] + file.attrs["iteration"]
        history = list(file["history"])
    with h5py.File(SAMPLES / case / "solution.h5") as file:
        exact = file["solution"][...].ravel()

    words = [*CASES[case].split(), "--checkpoint", case, "--resume", "--share-gpu"]
    words += ["--exact", f"{case}/solution.h5"]
    done, x = solve(run, tmp_path, *words, ranks=int(case[-1]))
    assert done.report["resumed_from_iteration"] == iterations
    assert np.linalg.norm(x.ravel() - exact) <= 1e-6 * np.linalg.norm(exact)
    assert done.report["error_l2"] <= 1e-6 * abs(exact).max()
    if "--steps" not in words:
        assert done.report["residual_history"][:3] == history[:3]


def test_a_study_is_picked_up_and_keeps_its_results(command, launcher, tmp_path):
    old = [json.loads(path.read_text()) for path in sorted(SAMPLES.glob("study/runs/*/*.json"))]
    words = ["strong", "--ranks", 1, 2, 3, "--sizes", 9, "--repeats", 1, "--rounds", 1]
    words += ["--out", "study", "--program", command()[3], "--launcher", launcher + " -n {ranks}"]
    done = call(tool_words("study", *words, "--", "--coeff", "k.h5", "--backend", "cpu"), tmp_path)
    assert "2 ranks, run 1" in done.stdout and "3 ranks, run 1" not in done.stdout
    one, two, three = read_rows(tmp_path / "study/results.csv")
    assert two["status"] == "converged"
    for row, outcome in zip((one, three), old, strict=True):
        assert int(row["iterations"]) == outcome["report"]["iterations"]
        assert float(row["solve_seconds"]) == pytest.approx(
            outcome["report"]["solve_seconds"], 1e-3
        )
    assert "848edb6" in Page(tmp_path / "study").text

"""A slice of a study's solution, from one more run that is small and not timed."""

import math
from dataclasses import replace

import h5py

from p7study.files import write_json
from p7study.report import CONVERGED
from p7study.results import collect
from p7study.runners import Runner
from p7study.study import Study
from p7study.sweep import sweep

MOST_UNKNOWNS, MOST_DRAWN = 2**21, 256


def shrink(grid: list[int]) -> list[int]:
    while math.prod(grid) > MOST_UNKNOWNS:
        grid = [(cells + 1) // 2 for cells in grid]
    return grid


def middle_plane(solution: h5py.Dataset) -> tuple[str, list[list[float]]]:
    """The axis cut, and the plane. That axis is z unless another has fewer cells.

    A matrix file has no axis, and gives the solution for its first right-hand side.
    """
    index = [slice(None, None, math.ceil(cells / MOST_DRAWN)) for cells in solution.shape]
    if solution.ndim == 1:
        return "", [solution[index[0]].tolist()]
    if solution.ndim == 2:
        return "", [solution[0, index[1]].tolist()]
    axis = solution.shape.index(min(solution.shape))
    cut = (*index[:axis], solution.shape[axis] // 2, *index[axis + 1 :])
    return "zyx"[axis], solution[cut].tolist()


def make_slice(study: Study, runner: Runner) -> None:
    """Writes slice.json for the smallest point that solved, shrunk if it is large."""
    solved = [result for curve in collect([study]) for result in curve.solved]
    if not solved or (study.folder / "slice.json").exists():
        return
    result = min(solved, key=lambda r: (r.report["unknowns"], r.point.ranks))
    grid = shrink(result.report["grid"] or [])
    arguments = study.options(result.point) + (["-p", *map(str, grid), "--weak=no"] if grid else [])
    run = study.make_run("the solution's slice", result.point.ranks, arguments, "slice")
    path = run.folder / "solution.h5"
    run = replace(run, arguments=(*arguments, "--output", str(path)))
    sweep([[run]], runner, retry=True)
    outcome = run.outcome()
    if outcome and outcome.status == CONVERGED:
        with h5py.File(path, "r") as file:
            axis, values = middle_plane(file["solution"])
        write_json(study.folder / "slice.json", {"grid": grid, "axis": axis, "values": values})
        run.forget()

"""Weak and strong scaling by the model, from runs of one rank with --self-halos."""

import math
from dataclasses import asdict, replace

from p7study.benchmark.bench import Bench, summarise
from p7study.benchmark.cases import Case
from p7study.files import Json
from p7study.projection import RANKS, Network, Work, project_one
from p7study.report import CONVERGED

SIDES = (1, 2, 4, 8)  # of the process grids among which strong scaling divides the case's grid


def project(plain: Json, boxes: list[tuple[Json, Json]], network: Network) -> Json:
    """A box is the row and the report of the run for one of SIDES. A small box would converge
    sooner than the grid that it is a part of, so its solve is given that grid's iterations."""
    iterations = boxes[0][0]["iterations"]

    def point(box: int, ranks: int, ideal: float) -> Json:
        row, report = boxes[box]
        solve = row["solve_seconds"] * iterations / max(row["iterations"], 1)
        work = Work(report["unknowns"], iterations, row["setup_seconds"] + solve, ideal)
        return asdict(project_one(report, work, network, ranks))

    alone = plain["seconds"]
    return {
        "network": str(network),
        "weak": [point(0, ranks, alone) for ranks in RANKS],
        "strong": [point(k, side**3, alone / side**3) for k, side in enumerate(SIDES) if k],
    }


def measure_scaling(bench: Bench, case: Case, repeats: int, network: Network) -> Json:
    alone = replace(bench, ranks=1, on_gpu=False)  # the card's memory is not sampled
    runs: list[tuple[Json, Json]] = []
    for side, looped in [(1, False), *((side, True) for side in SIDES)]:
        edge = math.ceil(case.n / side)
        name = f"{case.name}-{edge}" + "-self-halos" * looped
        words = ["--precond", case.method, *replace(case, n=edge).grid_words, "--bc=periodic"]
        launches = [alone.solve(name, *words, *["--self-halos"] * looped) for _ in range(repeats)]
        row, report = summarise(launches, edge**3), launches[0].outcome.report
        if row["status"] != CONVERGED:
            return {"case": case.name, **row}
        runs.append(({"edge": edge, "halos": report["halos"]["path"] * looped, **row}, report))
    rows = [row for row, _ in runs]
    model = project(rows[0], runs[1:], network)
    return {"case": case.name, "status": CONVERGED, "runs": rows, **model}

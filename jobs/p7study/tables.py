"""The results as CSV: a row for each point, and a row for each run."""

import csv
import io
from pathlib import Path

from p7study import report
from p7study.files import Json, write_text
from p7study.results import Curve, Result

RUN_COLUMNS = (
    "study kind setting size ranks status computing_ranks backend grid unknowns iterations "
    "relative_residual seconds setup_seconds solve_seconds communication_seconds "
    "first_round_seconds peak_bytes arena_bytes bytes_per_unknown"
)
POINT_COLUMNS = RUN_COLUMNS + " runs least_seconds most_seconds speedup efficiency"


def run_row(curve: Curve, result: Result, outcome: report.Outcome) -> Json:
    """Only a run that converged has times."""
    plan, point, found = curve.study.plan, result.point, outcome.report
    row = {"study": plan.name, "kind": plan.kind, "setting": point.setting_label}
    row |= {"size": point.size, "status": outcome.status, "message": outcome.message}
    figures = {key: found.get(key) for key in ("computing_ranks", "backend", "unknowns")}
    figures["grid"] = "x".join(map(str, found.get("grid") or []))
    figures["arena_bytes"] = found.get("memory", {}).get("arena_bytes")
    if outcome.status == report.CONVERGED:
        copied = ("iterations", "relative_residual", "setup_seconds", "solve_seconds")
        figures |= {key: found[key] for key in copied} | {
            "seconds": report.seconds(found),
            "first_round_seconds": report.seconds(found["rounds"][0]),
            "communication_seconds": sum(
                report.communication_seconds(found, phase) for phase in ("setup", "solve")
            ),
            "peak_bytes": found["memory"]["peak_bytes"],
            "bytes_per_unknown": report.per_unknown(found, found["memory"]["peak_bytes"]),
        }
    return {**row, "ranks": point.ranks, **figures}


def point_row(curve: Curve, result: Result) -> Json:
    row = run_row(curve, result, result.verdict) | {"runs": len(result.outcomes)}
    if result.solved:
        row |= {"least_seconds": min(result.times), "most_seconds": max(result.times)}
        row["speedup"] = curve.speedup(result) if curve.over_ranks else None
        row["efficiency"] = curve.efficiency(result)
    return row


def as_cell(value: object) -> object:
    """A spreadsheet would take such text for a formula; the apostrophe keeps it text."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def write_csv(path: Path, columns: str, rows: list[Json]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, [*columns.split(), "message"])
    writer.writeheader()
    writer.writerows({key: as_cell(value) for key, value in row.items()} for row in rows)
    write_text(path, text.getvalue())


def write_tables(folder: Path, curves: list[Curve]) -> None:
    points = [(curve, result) for curve in curves for result in curve.results]
    runs = [run_row(*point, outcome) for point in points for outcome in point[1].outcomes]
    write_csv(folder / "results.csv", POINT_COLUMNS, [point_row(*point) for point in points])
    write_csv(folder / "runs.csv", RUN_COLUMNS, runs)

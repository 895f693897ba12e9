"""The suite of application matrices, beside hypre."""

import statistics
from collections.abc import Callable
from pathlib import Path

from p7study.benchmark.bench import Bench
from p7study.benchmark.cases import BLOCK_SIZES
from p7study.benchmark.measures import take_turns
from p7study.benchmark.peers import BASELINES, file_peers
from p7study.benchmark.suite_files import SystemFile
from p7study.files import Json
from p7study.report import CONVERGED


def quoted(file: SystemFile) -> list[Json]:
    """The stated figures for hypre on one GPU, if they are for this very system."""
    stated = BASELINES["suite"]
    row = {"solver": stated["name"], "quoted": True, "status": CONVERGED}
    return [row | stated["systems"][file.name]] if (file.scale, file.seed) == (1, 1) else []


def compare(row: Json) -> Json:
    """Our figures over those of hypre's fastest setting that converged."""
    hypre = min(row["peers"], key=lambda peer: peer.get("seconds", float("inf")), default=None)
    arena = row.get("arena_bytes_per_unknown")
    megabytes = arena and arena * row["unknowns"] / 1e6
    both = hypre is not None and hypre["status"] == row["status"] == CONVERGED
    return {
        "megabytes": megabytes,
        "hypre": hypre,
        "speed": hypre["seconds"] / row["seconds"] if hypre and both else None,
        "memory": megabytes / hypre["megabytes"] if hypre and both and hypre["quoted"] else None,
    }


def measure(bench: Bench, file: SystemFile, driver: Path | None, repeats: int) -> Json:
    words = ["-m", str(file.path)]
    if file.name in BLOCK_SIZES:
        words += ["--block-size", str(BLOCK_SIZES[file.name])]
    peers = file_peers(file.name, file.path, driver, bench.rounds)
    row = take_turns(bench, file.name, words, peers, repeats, file.rows())
    if bench.on_gpu and bench.ranks == 1:
        row["peers"] += quoted(file)
    return row | {"scale": file.scale, "seed": file.seed, "ranks": bench.ranks} | compare(row)


def ratios(rows: list[Json], key: str, worst: Callable[..., Json]) -> Json | None:
    if not (known := [row for row in rows if row[key]]):
        return None
    found = worst(known, key=lambda row: row[key])
    return {
        "geometric_mean": statistics.geometric_mean(row[key] for row in known),
        "worst": found[key],
        "worst_case": found["case"],
    }


def summary(rows: list[Json]) -> Json:
    return {
        "unsolved": [row["case"] for row in rows if row["status"] != CONVERGED],
        "speed": ratios(rows, "speed", min),
        "memory": ratios(rows, "memory", max),
    }

"""A model of weak scaling, from the message and byte counts by level in one run's report.

    time(P) = compute + latency * (messages + reductions * log2 P) + bytes / bandwidth

The counts are the busiest rank's, of set-up and solve. For a cubic process grid of P ranks:
- bytes grow with a rank's faces that touch others, and with the area of a face;
- messages grow with those faces on the finest level, and with all 26 neighbours below it;
- the larger problem has more levels, each with the counts of the busiest coarse level.
Iterations and compute time stay as given. Nothing overlaps and nothing contends.
"""

import math
from dataclasses import dataclass

from p7study import report
from p7study.files import Json

RANKS = (8, 64, 512, 4096)


@dataclass(frozen=True)
class Network:
    latency: float  # seconds a message
    bandwidth: float  # bytes per second, for each rank

    def __str__(self) -> str:
        return f"{self.latency * 1e6:g} µs per message and {self.bandwidth / 1e9:g} GB/s per rank"


@dataclass(frozen=True)
class Projected:
    ranks: int
    unknowns: float
    messages: float
    bytes: float
    reductions: float
    seconds: float
    efficiency: float


def can_project(counted: Json) -> bool:
    return math.prod(counted["process_grid"] or []) > 1 and len(counted["levels"]) > 1


def faces(parts: list[int]) -> int:
    return sum(min(count - 1, 2) for count in parts)


def neighbours(parts: list[int]) -> int:
    return math.prod(min(count, 3) for count in parts) - 1


def by_level(counted: Json, key: str, iterations: int) -> list[float]:
    weight = {"setup": 1, "solve": iterations / max(counted["iterations"], 1)}
    totals = [0.0] * (1 + max(1, *(timer["level"] for timer in counted["timers"])))
    for timer in counted["timers"]:
        totals[timer["level"]] += weight.get(timer["phase"], 0) * timer[key]["most"]
    return totals


def project_one(counted: Json, timed: Json, network: Network, ranks: int) -> Projected:
    local = timed["unknowns"] / timed["computing_ranks"]
    rows = [level["rows"] for level in counted["levels"]]
    levels = (len(rows) - 1) * math.log(local * ranks / rows[0]) / math.log(rows[0] / rows[-1])
    added = max(0, math.ceil(levels - 1e-9))
    cube, parts = [round(ranks ** (1 / 3))] * 3, counted["process_grid"]
    more_faces = faces(cube) / faces(parts)
    area = (local * math.prod(parts) / counted["unknowns"]) ** (2 / 3)

    def fine_and_coarse(key: str) -> tuple[float, float]:
        fine, *coarse = by_level(counted, key, timed["iterations"])
        return fine, sum(coarse) + added * max(coarse)

    fine, coarse = fine_and_coarse("messages")
    messages = fine * more_faces + coarse * neighbours(cube) / neighbours(parts)
    volume = sum(by_level(counted, "message_bytes", timed["iterations"])) * more_faces * area
    reductions = sum(fine_and_coarse("reductions"))
    compute = sum(report.compute_seconds(timed, phase) for phase in ("setup", "solve"))
    waiting = network.latency * (messages + reductions * math.log2(ranks))
    total = compute + waiting + volume / network.bandwidth
    return Projected(ranks, local * ranks, messages, volume, reductions, total, compute / total)


def project(counted: Json, timed: Json, network: Network) -> list[Projected]:
    """The counts are one report's; a rank's size, iterations and compute time may be another's."""
    return [project_one(counted, timed, network, ranks) for ranks in RANKS]


def table(points: list[Projected]) -> list[list[str]]:
    head = ["Ranks", "Unknowns", "Messages", "MB sent", "Reductions", "Seconds", "Efficiency"]
    return [head] + [
        [
            f"{p.ranks:,}",
            f"{p.unknowns:.3g}",
            f"{p.messages:,.0f}",
            f"{p.bytes / 1e6:,.1f}",
            f"{p.reductions:,.0f}",
            f"{p.seconds:.3g}",
            f"{p.efficiency:.0%}",
        ]
        for p in points
    ]

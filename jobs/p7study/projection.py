"""A model of scaling: one rank's measured time, plus the price of its counts on a network.

    time(P) = rank + latency * (exchanges + collectives * log2 P) + bytes / bandwidth

The counts are the busiest rank's, of set-up and solve. For a cubic process grid of P ranks:
- the messages of an exchange travel together, so it pays one latency, that of its slowest link;
- the collectives are the sums, and one gather of the small levels in each iteration;
- bytes grow with a rank's faces that touch others, and with the area of a face;
- the larger problem has more levels, each with the counts of the busiest coarse level;
- a node holds consecutive ranks, and the links within it have their own latency and bandwidth.
Nothing overlaps and nothing contends.
"""

import math
from dataclasses import dataclass

from p7study import report
from p7study.files import Json

RANKS = (8, 64, 512, 4096)


@dataclass(frozen=True)
class Link:
    latency: float  # seconds
    bandwidth: float  # bytes per second, for each rank

    def __str__(self) -> str:
        return f"{self.latency * 1e6:g} µs and {self.bandwidth / 1e9:g} GB/s per rank"


@dataclass(frozen=True)
class Network:
    between: Link
    within: Link
    gpus_per_node: int

    def __str__(self) -> str:
        node = f"a node of {self.gpus_per_node} GPU" + "s" * (self.gpus_per_node > 1)
        return f"{self.between} between nodes, and {self.within} within {node}"


@dataclass(frozen=True)
class Work:
    """What one rank does apart from the network."""

    unknowns: float
    iterations: int
    seconds: float
    ideal_seconds: float  # at an efficiency of 100%


@dataclass(frozen=True)
class Projected:
    ranks: int
    unknowns: float
    exchanges: float
    bytes: float
    reductions: float
    rank_seconds: float
    seconds: float
    efficiency: float


def can_project(counted: Json) -> bool:
    return math.prod(counted["process_grid"] or []) > 1 and len(counted["levels"]) > 1


def faces_along(counted: Json, parts: int) -> int:
    """Those across which the busiest rank exchanges, on an axis with that many ranks."""
    config = counted["config"]
    wraps = config["bc"] == "periodic" and (parts > 1 or config.get("self-halos"))
    return 2 if wraps else min(parts - 1, 2)


def faces(counted: Json) -> int:
    return sum(faces_along(counted, parts) for parts in counted["process_grid"])


def faces_within_node(counted: Json, side: int, gpus: int) -> int:
    """Of a rank in a corner of its node's block. Ranks run along x first, then y, then z."""
    held = [gpus // side**axis for axis in range(3)]
    return sum(faces_along(counted, side) if count >= side else count > 1 for count in held)


def count_of(counted: Json, timer: Json, key: str) -> float:
    if key in timer:
        return float(timer[key]["most"])
    return count_of(counted, timer, "messages") / faces(counted)  # 0.1.0 counted no exchanges


def by_level(counted: Json, key: str, iterations: int) -> list[float]:
    weight = {"setup": 1, "solve": iterations / max(counted["iterations"], 1)}
    totals = [0.0] * (1 + max(1, *(timer["level"] for timer in counted["timers"])))
    for timer in counted["timers"]:
        totals[timer["level"]] += weight.get(timer["phase"], 0) * count_of(counted, timer, key)
    return totals


def added_levels(counted: Json, unknowns: float) -> int:
    rows = [level["rows"] for level in counted["levels"]]
    if rows[0] <= rows[-1]:
        return 0
    return max(0, round((len(rows) - 1) * math.log(unknowns / rows[0], rows[0] / rows[-1])))


def project_one(counted: Json, work: Work, network: Network, ranks: int) -> Projected:
    added = added_levels(counted, work.unknowns * ranks)
    halos, sums = (by_level(counted, key, work.iterations) for key in ("exchanges", "reductions"))
    exchanges = sum(halos) + added * (max(halos[1:]) or halos[0])  # a tiny box splits one level
    reductions = sum(sums) + added * max(sums[1:])
    side, gpus = round(ranks ** (1 / 3)), min(network.gpus_per_node, ranks)
    area = (work.unknowns * math.prod(counted["process_grid"]) / counted["unknowns"]) ** (2 / 3)
    face_bytes = sum(by_level(counted, "message_bytes", work.iterations)) / faces(counted) * area
    near = faces_within_node(counted, side, gpus)
    far = 3 * faces_along(counted, side) - near

    within, between = network.within, network.between
    latency = max(link.latency for link, used in ((within, near), (between, far)) if used)
    tree = within.latency * math.log2(gpus) + between.latency * math.log2(ranks / gpus)
    gathers = min(work.iterations, exchanges)
    waiting = latency * (exchanges - gathers) + tree * (gathers + reductions)
    total = (
        work.seconds + waiting + face_bytes * (near / within.bandwidth + far / between.bandwidth)
    )
    counts = exchanges, face_bytes * (near + far), reductions
    return Projected(
        ranks, work.unknowns * ranks, *counts, work.seconds, total, work.ideal_seconds / total
    )


def project(counted: Json, timed: Json, network: Network) -> list[Projected]:
    """Weak scaling. A rank has the size, iterations and compute time of a rank of `timed`."""
    compute = sum(report.compute_seconds(timed, phase) for phase in ("setup", "solve"))
    work = Work(timed["unknowns"] / timed["computing_ranks"], timed["iterations"], compute, compute)
    return [project_one(counted, work, network, ranks) for ranks in RANKS]


def table(points: list[Projected]) -> list[list[str]]:
    head = "Ranks,Unknowns,Exchanges,MB sent,Reductions,Rank s,Network s,Seconds,Efficiency"
    return [head.split(",")] + [
        [
            f"{p.ranks:,}",
            f"{p.unknowns:.3g}",
            f"{p.exchanges:,.0f}",
            f"{p.bytes / 1e6:,.1f}",
            f"{p.reductions:,.0f}",
            f"{p.rank_seconds:.3g}",
            f"{p.seconds - p.rank_seconds:.3g}",
            f"{p.seconds:.3g}",
            f"{p.efficiency:.0%}",
        ]
        for p in points
    ]

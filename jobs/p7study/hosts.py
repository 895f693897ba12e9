"""The ranks by host: how long each computed, and which of them the program named as outliers."""

import math
import re
import statistics
from collections import Counter

from p7study.canvas import ALARM, COLOURS, GUIDE, Axes, Plot, finish, literal, new_axes
from p7study.files import Json
from p7study.results import Curve

MOST_NAMED = 32  # host names that fit side by side under the picture
MOST_NUMBERED = 32  # ranks whose numbers fit side by side
LONGEST_NAME, LONGEST_LINE = 32, 130  # in letters; the names are slanted if they overfill a line


def natural_order(host: str) -> list[tuple[str, int]]:
    """node2 comes before node10."""
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d*)", host)]


def timed_ranks(report: Json) -> list[Json]:
    ranks = report.get("per_rank", [])
    return [rank for rank in ranks if rank.get("work") and rank.get("compute_seconds")]


def launches(curves: list[Curve]) -> list[tuple[str, Json]]:
    """Every launch's point and report."""
    return [(str(r.point), o.report) for c in curves for r in c.results for o in r.outcomes]


def launch_to_draw(curves: list[Curve]) -> tuple[str, Json] | None:
    """One with outliers if there is any; among equals, that with the most ranks and unknowns."""
    return max(
        (launch for launch in launches(curves) if timed_ranks(launch[1])),
        key=lambda one: (bool(one[1]["outliers"]), len(one[1]["per_rank"]), one[1]["unknowns"]),
        default=None,
    )


def name_hosts(axes: Axes, hosts: list[str], suspects: list[int]) -> None:
    """Those of the worst outliers come first, then others where there is room."""
    step = math.ceil(len(hosts) / MOST_NAMED)
    named: list[int] = []
    for index in [*suspects, *range(0, len(hosts), step)]:
        if all(abs(index - other) >= 0.6 * step for other in named):
            named.append(index)
    labels = [literal(hosts[index], LONGEST_NAME) for index in named]
    crowded = len(labels) * max(map(len, labels)) > LONGEST_LINE
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(named, labels, fontsize=9, **slant)
    for index, label in zip(named, axes.get_xticklabels(), strict=True):
        if index in suspects:
            label.set(color=ALARM, fontweight="bold")
    margin = 0.5 + 0.01 * len(hosts)
    axes.set_xlim(-margin, len(hosts) - 1 + margin)
    if step == 1:
        axes.grid(False, axis="x")
        for index in range(1, len(hosts), 2):
            axes.axvspan(index - 0.5, index + 0.5, color="#f2f2f2", zorder=0)


def plot_hosts(name: str, owner: str, point: str, report: Json) -> Plot:
    ranks = timed_ranks(report)
    counts = Counter(rank["host"] for rank in ranks)
    hosts = sorted(counts, key=natural_order)
    column = {host: index for index, host in enumerate(hosts)}
    cost = {rank["rank"]: rank["compute_seconds"] / rank["work"] for rank in ranks}
    median = statistics.median_low(cost.values())
    spots, placed = {}, Counter[str]()
    for rank in ranks:  # a host's ranks stand side by side within its column
        host = rank["host"]
        offset = 0.7 * ((placed[host] + 0.5) / counts[host] - 0.5)
        spots[rank["rank"]] = (column[host] + offset, cost[rank["rank"]] / median)
        placed[host] += 1

    axes = new_axes("", "compute time / median", width=12)
    size = max(4, min(36, 4000 / len(ranks)))
    axes.scatter(*zip(*spots.values(), strict=True), size, COLOURS[0], linewidths=0, label="a rank")
    axes.axhline(1, zorder=0.9, **GUIDE)
    outliers = [one for one in report["outliers"] if one["rank"] in spots]
    if outliers:
        marked = zip(*(spots[one["rank"]] for one in outliers), strict=True)
        axes.scatter(*marked, 50, ALARM, marker="D", edgecolors="white", label="an outlier")
    if len(ranks) <= MOST_NUMBERED:
        for number, spot in spots.items():
            axes.annotate(number, spot, (0, 6), textcoords="offset points", ha="center", size=8)
    name_hosts(axes, hosts, [column[one["host"]] for one in outliers])
    axes.set_ylim(0, max(1.5, 1.25 * max(y for _, y in spots.values())))
    where = f"{len(hosts):,} host" + "s" * (len(hosts) > 1)
    caption = (
        f"{owner}One launch of {point}, on {where}. Times are for an equal share of the work and "
        "exclude waiting for other ranks, so a slow rank stands high."
    )
    return finish(axes, name, "Ranks by host", caption, columns=2)


def outlier_rows(curves: list[Curve]) -> list[list[str]]:
    """A row for each rank of a host that any launch named, with its worst case; worst first."""
    found = [
        (outlier, point)
        for point, report in launches(curves)
        for outlier in report.get("outliers", [])
    ]
    found.sort(key=lambda case: -case[0]["slowdown"])
    cases: dict[tuple[str, str, str], list[tuple[str, str]]] = {}
    for outlier, point in found:
        who = (outlier["host"], str(outlier["rank"]), outlier["uuid"] or "")
        cases.setdefault(who, []).append((point, outlier["reason"]))
    return [[*who, str(len(seen)), *seen[0]] for who, seen in cases.items()]

"""The plots of a study's page. Every curve given has at least one solved point."""

from collections.abc import Callable

from p7study import report
from p7study.canvas import (
    ALARM,
    COLOURS,
    GUIDE,
    Axes,
    Plot,
    finish,
    literal,
    logarithmic,
    new_axes,
    short_number,
    style,
)
from p7study.files import Json
from p7study.projection import Projected
from p7study.results import Curve, Result

Measure = Callable[[Curve, Result], float]


def add_guide(axes: Axes, curves: list[Curve], measure: Measure, label: str) -> None:
    for curve in curves:
        xs = [curve.x(result) for result in curve.solved]
        ys = [measure(curve, result) for result in curve.solved]
        axes.plot(xs, ys, label=label, marker="_", zorder=1, **GUIDE)


def draw(curves: list[Curve], ylabel: str, measure: Measure) -> Axes:
    axes = new_axes("ranks" if curves[0].over_ranks else "unknowns", ylabel)
    for index, curve in enumerate(curves):
        xs = [curve.x(result) for result in curve.solved]
        ys = [measure(curve, result) for result in curve.solved]
        axes.plot(xs, ys, label=literal(curve.label), **style(index))
    return axes


def set_scales(axes: Axes, curves: list[Curve], log_y: bool) -> None:
    ranks = sorted({result.point.ranks for curve in curves for result in curve.results})
    logarithmic(axes, "x", ranks if curves[0].over_ranks else None)
    if log_y:
        logarithmic(axes, "y")
    else:
        axes.set_ylim(0, 1.1 * max(axes.dataLim.y1, 1e-9))


def plot_time(curves: list[Curve]) -> Plot:
    axes = draw(curves, "set-up + solve, seconds", lambda _, r: report.seconds(r.report))
    for index, curve in enumerate(curves):
        for r in curve.solved:
            axes.vlines(curve.x(r), min(r.times), max(r.times), color=style(index)["color"])
    add_guide(
        axes, curves, lambda c, r: report.solved_unknowns(r.report) / c.ideal_rate(r), "ideal"
    )
    set_scales(axes, curves, log_y=curves[0].study.plan.kind != "weak")
    return finish(axes, "time", "Time", "The median run; bars span the fastest and the slowest.")


def plot_speedup(curves: list[Curve]) -> Plot:
    if not curves[0].over_ranks:
        axes = draw(curves, "million unknowns per second", lambda _, r: r.rate / 1e6)
        set_scales(axes, curves, log_y=False)
        return finish(axes, "speed", "Speed", "Unknowns over the time of set-up and solve.")
    axes = draw(curves, "speed-up", Curve.speedup)
    add_guide(axes, curves, lambda c, r: c.ideal_rate(r) / c.solved[0].rate, "ideal")
    set_scales(axes, curves, log_y=True)
    caption = "Unknowns per second, over those of the fewest ranks that solved."
    return finish(axes, "speedup", "Speed-up", caption)


def plot_efficiency(curves: list[Curve]) -> Plot:
    axes = draw(curves, "efficiency, %", lambda c, r: 100 * c.efficiency(r))
    axes.axhline(100, label="ideal", **GUIDE)
    set_scales(axes, curves, log_y=False)
    over = "speed-up over the ideal" if curves[0].over_ranks else "speed over the curve's best"
    return finish(axes, "efficiency", "Efficiency", f"The {over}.")


def plot_split(curves: list[Curve]) -> Plot:
    points = [(curve, result) for curve in curves for result in curve.solved]
    axes = new_axes("share of the time, %", "", height=max(3.6, 1 + 0.19 * len(points)))
    for row, (_, result) in enumerate(points):
        total = report.seconds(result.report)
        setup, solve = (report.compute_seconds(result.report, p) for p in ("setup", "solve"))
        parts = {"set-up": setup, "solve": solve, "communication": total - setup - solve}
        left = 0.0
        for colour, (name, part) in zip(COLOURS[4:6] + COLOURS[3:4], parts.items(), strict=True):
            axes.barh(row, 100 * part / total, left=left, color=colour, label=name)
            left += 100 * part / total
        axes.text(101, row, f"{total:.3g} s", va="center", fontsize=8)
    labels = [literal(f"{c.label}: {short_number(c.x(r))}") for c, r in points]
    axes.set_yticks(range(len(points)), labels, fontsize=8)
    axes.set(xlim=(0, 100), ylim=(len(points) - 0.4, -1.2 - 0.1 * len(points)))
    axes.grid(False)
    caption = "Communication is halos and reductions in both phases, waiting included."
    return finish(axes, "split", "Set-up, solve and communication", caption, columns=3)


def plot_iterations(curves: list[Curve]) -> Plot:
    axes = draw(curves, "iterations", lambda _, r: r.report["iterations"])
    set_scales(axes, curves, log_y=False)
    axes.yaxis.get_major_locator().set_params(integer=True)
    return finish(axes, "iterations", "Iterations", "A scalable method keeps them flat.")


def memory_points(curve: Curve) -> list[tuple[int, Json, bool]]:
    """x, a report and whether it fitted, for each point and each try of a search."""
    found = []
    for result in curve.results:
        whole = result.report
        tries = [
            whole | t | {"unknowns": t["n"] ** 3, "memory": whole["memory"] | t}
            for t in whole.get("find_max", {}).get("tries", [])
        ]
        for one in tries or [whole]:
            known = one.get("unknowns") and one["memory"]["arena_bytes"]
            if known and one["status"] in (report.CONVERGED, report.OUT_OF_MEMORY):
                x = result.point.ranks if curve.over_ranks else one["unknowns"]
                found.append((x, one, one["status"] == report.CONVERGED))
    return sorted(found, key=lambda point: point[0])


def draw_memory(curves: list[Curve], ylabel: str, scale: Callable[[Json, float], float]) -> Axes:
    axes = new_axes("ranks" if curves[0].over_ranks else "unknowns", ylabel)
    for index, curve in enumerate(curves):
        points = memory_points(curve)
        peaks = [(x, scale(r, r["memory"]["peak_bytes"])) for x, r, fits in points if fits]
        limits = [(x, scale(r, r["memory"]["arena_bytes"])) for x, r, _ in points]
        short = [limit for limit, point in zip(limits, points, strict=True) if not point[2]]
        axes.plot(*zip(*peaks, strict=True), label=literal(curve.label), **style(index))
        axes.plot(*zip(*limits, strict=True), label="the limit", marker="_", zorder=1, **GUIDE)
        for limit in short:
            axes.plot(*limit, "x", color=ALARM, markersize=9, label="out of memory")
    set_scales(axes, curves, log_y=True)
    return axes


def plot_bytes(curves: list[Curve]) -> Plot:
    axes = draw_memory(curves, "bytes per unknown", report.per_unknown)
    caption = "The limit is the arena: what the card or host had free for a rank, unless capped."
    return finish(axes, "bytes", "Bytes per unknown", caption)


def plot_peak(curves: list[Curve]) -> Plot:
    axes = draw_memory(curves, "GB", lambda _, count: count / 1e9)
    return finish(axes, "memory", "Memory of a rank", "The peak of the fullest rank.")


def plot_convergence(curves: list[Curve]) -> Plot:
    axes = new_axes("iteration", "relative residual")
    for index, curve in enumerate(curves):
        for result in curve.solved:
            history = [value or float("nan") for value in result.report["residual_history"]]
            last = result is curve.solved[-1]
            look = {"label": literal(curve.label)} if last else {"alpha": 0.3, "linewidth": 1}
            axes.semilogy(history, color=style(index)["color"], **look)
    axes.xaxis.get_major_locator().set_params(integer=True)
    caption = "The strong line is a curve's largest point; the faint ones are its others."
    return finish(axes, "convergence", "Convergence", caption)


def plot_slice(name: str, plane: Json, owner: str) -> Plot:
    values, axis = plane["values"], plane["axis"]
    across, up = list("xyz".replace(axis, "")) if axis else ["row, as a share of all", "solution"]
    if len(values) == 1:
        axes = new_axes(f"{across} / N{across.upper()}" if axis else across, "solution")
        axes.plot([(k + 0.5) / len(values[0]) for k in range(len(values[0]))], values[0])
    else:
        axes = new_axes(across, up)
        extent = [0, plane["grid"]["xyz".index(across)], 0, plane["grid"]["xyz".index(up)]]
        aspect = "equal" if 0.2 < extent[1] / extent[3] < 5 else "auto"
        image = axes.imshow(values, origin="lower", extent=extent, aspect=aspect)
        axes.figure.colorbar(image, ax=axes, label="solution")
        axes.grid(False)
    grid = " x ".join(map(str, plane["grid"]))
    where = f"Halfway along {axis} on {grid} cells" if axis else "Along the rows"
    return finish(axes, name, "A slice of the solution", f"{owner}{where}, from an untimed run.")


def plot_projection(models: dict[int, tuple[str, list[Projected]]]) -> Plot:
    axes = new_axes("ranks", "modelled weak-scaling efficiency, %")
    for index, (label, points) in models.items():
        xs, ys = [p.ranks for p in points], [100 * p.efficiency for p in points]
        look = style(index) | {"linestyle": ":", "markerfacecolor": "white"}
        axes.plot(xs, ys, label=literal(f"{label} (model)"), **look)
        logarithmic(axes, "x", xs)
    axes.set_ylim(0, 105)
    caption = "A model, not a measurement: see its table below."
    return finish(axes, "projection", "Projection to 4,096 ranks (model)", caption)


MEASURED = (
    plot_time,
    plot_speedup,
    plot_efficiency,
    plot_split,
    plot_iterations,
    plot_convergence,
    plot_bytes,
    plot_peak,
)

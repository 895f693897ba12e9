"""One HTML page that needs no other file, and its plots as PNG."""

import base64
import shlex
from html import escape
from pathlib import Path

from p7study import hosts, plots, projection
from p7study.canvas import Plot
from p7study.files import read_json, write_bytes, write_text
from p7study.regression import Comparison
from p7study.report import machine_facts
from p7study.results import Curve, collect
from p7study.study import Study
from p7study.tables import point_row, write_tables

Models = dict[int, tuple[str, list[projection.Projected]]]
SHOWN = {
    "grid": ("Grid", ""),
    "ranks": ("Ranks", ","),
    "status": ("Status", ""),
    "runs": ("Runs", ""),
    "iterations": ("Iterations", ""),
    "seconds": ("Seconds", ".4g"),
    "setup_seconds": ("Set-up", ".3g"),
    "solve_seconds": ("Solve", ".3g"),
    "communication_seconds": ("Of these, communication", ".2g"),
    "speedup": ("Speed-up", ".2f"),
    "efficiency": ("Efficiency", ".0%"),
    "bytes_per_unknown": ("Bytes per unknown", ".0f"),
}


def tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text)}</{name}>"


def table(rows: list[list[str]]) -> str:
    lines = [
        "<tr>" + "".join(tag("td" if number else "th", cell) for cell in row) + "</tr>"
        for number, row in enumerate(rows)
    ]
    return '<div class="table"><table>\n' + "\n".join(lines) + "\n</table></div>"


def figure(plot: Plot) -> str:
    source = "data:image/png;base64," + base64.b64encode(plot.png).decode()
    image = f'<img alt="{escape(plot.title)}" src="{source}">'
    return f"<figure>{tag('h3', plot.title)}{image}{tag('figcaption', plot.caption)}</figure>"


def warnings(curves: list[Curve]) -> list[str]:
    found = []
    for curve in curves:
        for result in curve.results:
            where, verdict = f"{curve.study.plan.name}: {result.point}", result.verdict
            if not result.solved:
                found.append(f"{where} [{verdict.status}] {verdict.message}")
            elif (computing := result.report["computing_ranks"]) < result.point.ranks:
                found.append(f"{where}: ranks shared GPUs, so only {computing} computed.")
    return [tag("p", text, ' class="warning"') for text in found]


def results_table(curves: list[Curve]) -> str:
    rows = [(c.label, point_row(c, result)) for c in curves for result in c.results]
    keys = [key for key in SHOWN if any(row.get(key) is not None for _, row in rows)]
    body = [
        [label, *("" if row.get(k) is None else format(row[k], SHOWN[k][1]) for k in keys)]
        for label, row in rows
    ]
    return table([["Curve", *(SHOWN[key][0] for key in keys)], *body])


def machine_table(studies: list[Study], curves: list[Curve]) -> str:
    """Where a study's points differ, as after a rebuild, every value is listed."""
    columns = []
    for study in studies:
        seen = [machine_facts(r.report) for c in curves if c.study is study for r in c.solved]
        keys = seen[0] if seen else {}
        facts = {key: " | ".join(dict.fromkeys(one[key] for one in seen)) for key in keys}
        columns.append(facts | {"Options": shlex.join(study.plan.arguments) or "none"})
    body = [[key, *(facts.get(key, "") for facts in columns)] for key in max(columns, key=len)]
    return table([["", *(study.plan.name for study in studies)], *body])


def comparison_section(comparison: Comparison) -> list[str]:
    look = ' class="warning"' if comparison.failures else ""
    summary = tag("p", " ".join(comparison.summary()), look)
    heading = tag("h2", "The second study (new) against the first (old)")
    return [heading, table(comparison.table()), summary, tag("h2", "Plots")]


def make_models(curves: list[Curve], network: projection.Network) -> Models:
    """By the curve's number; each starts from the curve's largest point."""
    return {
        index: (curve.label, projection.project(largest, largest, network))
        for index, curve in enumerate(curves)
        if projection.can_project(largest := curve.solved[-1].report)
    }


def model_section(models: Models, network: projection.Network) -> list[str]:
    parts = [tag("h2", "Projection to 4,096 ranks (model)")]
    if not models:
        return [*parts, tag("p", "It needs a multigrid run on a grid with two or more ranks.")]
    text = (
        "These figures are a model, not measurements. Each rank keeps the cells, the iterations "
        "and the compute time of the curve's largest point. That run's exchanges and bytes by "
        f"level are extended to more neighbours and levels, and priced at {network}, "
        "with no overlap and no contention. Counts are those of the busiest rank."
    )
    parts.append(tag("p", text))
    for label, points in models.values():
        parts += [tag("h3", label), table(projection.table(points))]
    return parts


def labelled(studies: list[Study]) -> list[tuple[Study, str, str]]:
    """Each with what sets its plots' names and captions apart from those of the others."""
    if len(studies) == 1:
        return [(studies[0], "", "")]
    return [(study, str(k), f"{study.plan.name}: ") for k, study in enumerate(studies, 1)]


def make_plots(studies: list[Study], curves: list[Curve], models: Models) -> list[Plot]:
    made = [plot(curves) for plot in plots.MEASURED if curves]
    for study, suffix, owner in labelled(studies):
        if (path := study.folder / "slice.json").exists():
            made.append(plots.plot_slice(f"slice{suffix}", read_json(path), owner))
    return made + ([plots.plot_projection(models)] if models else [])


def host_section(studies: list[Study], curves: list[Curve]) -> tuple[list[Plot], list[str]]:
    """The pictures, and the part of the page that shows them with the outliers."""
    made, parts = [], []
    for study, suffix, owner in labelled(studies):
        own = [curve for curve in curves if curve.study is study]
        if launch := hosts.launch_to_draw(own):
            made.append(hosts.plot_hosts(f"hosts{suffix}", owner, *launch))
            parts.append(figure(made[-1]))
        if rows := hosts.outlier_rows(own):
            heads = ["Host", "Rank", "UUID", "Launches", "Worst point", "Reason"]
            count = f"{len(rows):,} rank" + "s" * (len(rows) > 1)
            text = f"{owner}{count} stood out in at least one launch. The worst comes first."
            parts.append(tag("p", text, ' class="warning"'))
            parts.append(f'<div class="long">{table([heads, *rows])}</div>')
    return made, [tag("h2", "Hosts"), *parts] if parts else []


def publish(
    folder: Path,
    studies: list[Study],
    network: projection.Network,
    comparison: Comparison | None = None,
) -> None:
    """Writes index.html, results.csv, runs.csv and plots/."""
    curves = collect(studies)
    (folder / "plots").mkdir(parents=True, exist_ok=True)
    write_tables(folder, curves)
    drawn = [curve for curve in curves if curve.solved]
    models = make_models(drawn, network)
    made = make_plots(studies, drawn, models)
    host_plots, host_parts = host_section(studies, curves)
    for plot in made + host_plots:
        write_bytes(folder / "plots" / f"{plot.name}.png", plot.png)
    names = " against ".join(study.plan.name for study in studies)
    title = f"poisson7 {studies[0].plan.kind} study: {names}"
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        tag("title", title),
        f"<style>\n{Path(__file__).with_suffix('.css').read_text()}</style></head><body>",
        tag("h1", title),
        tag("p", "Times are set-up + solve of each run's last round. Fallbacks were forbidden."),
        *warnings(curves),
        *(comparison_section(comparison) if comparison else []),
        '<div class="plots">' + "\n".join(map(figure, made)) + "</div>",
        *host_parts,
        tag("h2", "Results") + results_table(curves),
        tag("h2", "Machine and build") + machine_table(studies, curves),
        *model_section(models, network),
        "</body></html>\n",
    ]
    write_text(folder / "index.html", "\n".join(parts))

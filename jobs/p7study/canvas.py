"""What all plots share: their size, colours, ticks and legends."""

import io
from dataclasses import dataclass
from typing import Any

from matplotlib import ticker
from matplotlib.figure import Figure

Axes = Any
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
ALARM = "#b00020"
MARKERS = "os^Dv"
GUIDE = {"color": "#777777", "linestyle": "--", "linewidth": 1}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    png: bytes


def literal(text: str, longest: int = 60) -> str:
    """To Matplotlib, dollars enclose a formula and a leading underscore hides a label."""
    shown = text.encode(errors="replace").decode()
    half = longest // 2
    shown = shown if len(shown) <= longest else f"{shown[: half - 1]}…{shown[-half:]}"
    return " " + shown.replace("$", r"\$")


def style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def short_number(value: float, _position: object = None) -> str:
    for unit, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= max(unit, 1e4):
            return f"{value / unit:.3g} {letter}"
    return f"{value:g}"


def new_axes(xlabel: str, ylabel: str, height: float = 3.6, width: float = 5.8) -> Axes:
    axes = Figure(figsize=(width, height), constrained_layout=True).subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    axes.grid(color="#e4e4e4")
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    return axes


def logarithmic(axes: Axes, name: str, ticks: list[int] | None = None) -> None:
    """Call it once the data is drawn: the ticks depend on the range."""
    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    steps = (1,) if high > 1000 * low else (1, 2, 5) if high > 6 * low else None
    own = ticker.LogLocator(subs=steps) if steps else ticker.MaxNLocator(6)
    axis.set_major_locator(ticker.FixedLocator(ticks, nbins=13) if ticks else own)
    axis.set_major_formatter(ticker.FuncFormatter(short_number))
    axis.set_minor_locator(ticker.NullLocator())


def finish(axes: Axes, name: str, title: str, caption: str, columns: int = 1) -> Plot:
    handles, labels = axes.get_legend_handles_labels()
    if unique := dict(zip(labels, handles, strict=True)):
        look = {"fontsize": 8, "edgecolor": "none", "ncol": columns}
        axes.legend(list(unique.values()), list(unique), **look)
    image = io.BytesIO()
    axes.figure.savefig(image, format="png", dpi=150, metadata={"Software": None})
    return Plot(name, title, caption, image.getvalue())

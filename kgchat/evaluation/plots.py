"""One picture of a comparison: each metric with its interval, and the paper's Figure 3."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from kgchat.errors import KgchatError
from kgchat.evaluation.comparison import Comparison
from kgchat.evaluation.metrics import NOT_PERCENTAGES, SPAN_SHARES, headline
from kgchat.paths import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = ("png", "svg", "pdf")
COLUMNS = 3
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#BBBBBB",
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "grid.color": "#EBEBEB",
    "font.size": 9,
    "text.parse_math": False,  # a "$" in a row's name is text
}


def format_of(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise KgchatError(f"Cannot draw to {path}. End its name with .{', .'.join(FORMATS)}.")
    return suffix


def draw(table: Comparison, path: Path, metrics: Sequence[str] = ()) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    names = headline(table.variants, metrics)
    lines = max(ceil(len(names) / COLUMNS), 1)
    heights = [lines * (0.75 + 0.24 * len(table.rows))] + [3.2] * (
        "span_accuracy" in table.variants
    )
    with rc_context(STYLE), replacing(path) as scratch:
        figure = Figure((10, sum(heights) + 0.5), layout="constrained")
        figure.suptitle(
            f"{table.dataset}/{table.split}: {table.turns:,} turns, with 95% intervals",
            fontweight="bold",
        )
        top, *bottom = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat
        panels = top.subplots(lines, COLUMNS, sharey=True, squeeze=False).flatten()
        for panel, name in zip(panels, names, strict=False):
            _intervals(panel, table, name)
        for panel in panels[len(names) :]:
            panel.set_visible(False)
        for part in bottom:
            _by_share(part.subplots(), table)
        figure.savefig(scratch, format=format_of(path), dpi=150)


def _intervals(panel: Axes, table: Comparison, name: str) -> None:
    cited = table.paper.rows if table.paper else {}
    for place, row in enumerate(table.rows):
        if cell := row.metrics.get(name):
            colour = COLOURS[place % len(COLOURS)]
            if cell.interval:
                panel.plot(cell.interval, [place] * 2, color=colour, linewidth=2, alpha=0.45)
            if row.runs > 1:
                panel.plot(cell.by_seed, [place] * row.runs, "|", color=colour, markersize=8)
            panel.plot(cell.mean, place, "o", color=colour, markersize=5)
        if name in cited.get(row.name, {}):
            panel.plot(cited[row.name][name], place, "x", color="#333333", markersize=5)
    unit = "" if name in NOT_PERCENTAGES else " (%)"
    marked = any(name in cited.get(row.name, {}) for row in table.rows)
    panel.set_title(name + unit + ("; x is the paper's" if marked else ""))
    panel.set_yticks(range(len(table.rows)), [_short(row.name) for row in table.rows])
    panel.set_ylim(len(table.rows) - 0.5, -0.5)
    panel.tick_params(length=0)
    panel.grid(axis="x")


def _by_share(panel: Axes, table: Comparison) -> None:
    names = {share: f"span_accuracy@{share}" for share in sorted(SPAN_SHARES)}
    names[100] = "span_accuracy"
    shares, curves, labels = list(names), [], []
    for place, row in enumerate(table.rows):
        if "span_accuracy" in row.metrics:
            cells, colour = [row.metrics[n] for n in names.values()], COLOURS[place % len(COLOURS)]
            low, high = zip(*(cell.interval or (cell.mean,) * 2 for cell in cells), strict=True)
            panel.fill_between(shares, low, high, color=colour, alpha=0.1, linewidth=0)
            curves += panel.plot(shares, [c.mean for c in cells], "o-", color=colour, markersize=4)
            labels.append(_short(row.name))
    panel.set_title("Selection accuracy by the share of the span that must match")
    panel.set_xticks(shares, [f"{share}%" for share in shares])
    panel.set_xlabel("words in both the span and the gold, over words in either")
    panel.set_ylabel("accuracy (%)")
    panel.set_ylim(bottom=0)
    panel.tick_params(length=0)
    panel.grid(axis="y")
    panel.legend(curves, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _short(name: str) -> str:
    """A path is told by its end."""
    return name if len(name) <= 30 else f"…{name[-29:]}"

"""One picture of a comparison: each metric with its interval, and the paper's Figure 3."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgchat.errors import KgchatError
from kgchat.evaluation.comparison import Comparison
from kgchat.evaluation.metrics import NOT_PERCENTAGES, SPAN_SHARES, headline
from kgchat.paths import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = ("png", "svg", "pdf")
COLUMNS = 3
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"),
    *("#56B4E9", "#000000", "#999999", "#882255", "#999933"),
)
INK = "#444444"
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#BBBBBB",
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "grid.color": "#EBEBEB",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
    "figure.titlesize": 10,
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
    heights = [lines * (0.8 + 0.24 * len(table.rows))] + [3] * ("span_accuracy" in table.variants)
    with rc_context(STYLE), replacing(path) as scratch:
        figure = Figure((10, sum(heights) + 0.6), layout="constrained")
        figure.suptitle(f"{table.dataset}/{table.split}, {table.turns:,} turns\n{_key(table)}")
        top, *bottom = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat
        panels = top.subplots(lines, COLUMNS, sharey=True, squeeze=False).flatten()
        for panel, name in zip(panels, names, strict=False):
            _intervals(panel, table, name)
        for panel in panels[len(names) :]:
            panel.set_visible(False)
        for part in bottom:
            _by_share(part.subplots(), table)
        figure.savefig(scratch, format=format_of(path), dpi=150)


def _key(table: Comparison) -> str:
    parts = ["bars: 95% intervals"]
    if any(row.runs > 1 for row in table.rows):
        parts.append("ticks: single seeds")
    if table.paper and any(row.name in table.paper.rows for row in table.rows):
        parts.append(f"crosses: {table.paper.citation}")
    return "   ·   ".join(parts)


def _intervals(panel: Axes, table: Comparison, name: str) -> None:
    cited = table.paper.rows if table.paper else {}
    for place, (row, colour) in enumerate(zip(table.rows, cycle(COLOURS))):
        if cell := row.metrics.get(name):
            if cell.interval:
                panel.plot(cell.interval, [place] * 2, color=colour, linewidth=2, alpha=0.45)
            if row.runs > 1:
                panel.plot(cell.by_seed, [place] * row.runs, "|", color=colour, markersize=8)
            panel.plot(cell.mean, place, "o", color=colour, markersize=5)
            margin = panel.get_yaxis_transform()
            panel.text(1.03, place, f"{cell.mean:.1f}", transform=margin, va="center", color=INK)
        if name in cited.get(row.name, {}):
            panel.plot(cited[row.name][name], place, "x", color=INK, markersize=5)
    if len(table.rows) == 1:  # with nothing to compare, a close-up would show every bar alike
        panel.set_xlim(left=0, right=1.1 * panel.get_xlim()[1])
    panel.set_title(name if name in NOT_PERCENTAGES else f"{name} (%)")
    panel.set_yticks(range(len(table.rows)), [_short(row.name) for row in table.rows])
    panel.set_ylim(len(table.rows) - 0.5, -0.5)
    panel.grid(axis="x")


def _by_share(panel: Axes, table: Comparison) -> None:
    names = {share: f"span_accuracy@{share}" for share in sorted(SPAN_SHARES)}
    names[100] = "span_accuracy"
    curves, labels = [], []
    for place, (row, colour) in enumerate(zip(table.rows, cycle(COLOURS))):
        if "span_accuracy" in row.metrics:
            cells = [row.metrics[name] for name in names.values()]
            aside = 0.3 * (place - (len(table.rows) - 1) / 2)  # so that the bars do not overlap
            shares = [share + aside for share in names]
            low, high = zip(*(cell.interval or (cell.mean,) * 2 for cell in cells), strict=True)
            panel.vlines(shares, low, high, color=colour, alpha=0.35, linewidth=1.5)
            curves += panel.plot(shares, [c.mean for c in cells], "o-", color=colour, markersize=4)
            labels.append(_short(row.name))
    panel.set_title("Selection accuracy (%), by the share of the span that must match")
    panel.set_xticks(list(names), [f"{share}%" for share in names])
    panel.set_xlabel("words in both the span and the gold, over words in either")
    panel.set_ylim(bottom=0)
    panel.grid(axis="y")
    panel.legend(curves, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _short(name: str) -> str:
    """A path is told by its end."""
    return name if len(name) <= 30 else f"…{name[-29:]}"

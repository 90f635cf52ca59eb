"""Evaluation reports in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kgchat.evaluation import plots
from kgchat.evaluation.comparison import Cell, Comparison
from kgchat.evaluation.metrics import headline
from kgchat.evaluation.predictions import Predictions
from kgchat.evaluation.report import Report
from kgchat.evaluation.splits import Split
from kgchat.evaluation.tables import ABOUT_TESTS, ABSENT, REPLIES, bracketed, figures, why_no_paper
from kgchat.progress import literal, new_console, notice


def check_plot(path: Path | None) -> None:
    if path:
        plots.format_of(path)


def report_on(split: Split, predictions: Predictions, plot: Path | None, as_json: bool) -> None:
    report = Report.of(split, predictions)
    if as_json:
        print(report.to_json())
        for warning in report.warnings:
            notice(warning, "yellow")
    else:
        _print_report(report)
    if plot:
        plots.draw(Comparison.of(split, {str(report.system): [predictions]}), plot)


def print_comparison(comparison: Comparison) -> None:
    first, second = comparison.rows
    table = _table("Metric", "A", "B", "B - A", "95% interval", "p")
    for name in comparison.variants:
        one, other = first.metrics.get(name), second.metrics.get(name)
        tested = []
        if other and (test := other.test):
            p = f"{test.p:.3f}" if test.p else ""
            tested = [f"{test.difference:+.2f}", bracketed(test.interval, "+"), p]
        table.add_row(name, _mean(one), _mean(other), *tested)
    console = _opened(comparison)
    for letter, row in zip("AB", comparison.rows, strict=True):
        replies = "" if row.checked is None else f". {REPLIES[row.checked]}."
        console.print(literal(f"{letter}: {row.name}{replies}"))
    console.print(table)
    notes = [ABOUT_TESTS]
    if all("perplexity" in row.metrics for row in comparison.rows):
        notes.append("Perplexities compare only if both models have the same tokenizer.")
    _print_notes(console, comparison, notes)


def print_results(comparisons: Sequence[Comparison], metrics: Sequence[str]) -> None:
    """The means alone, with a line for each metric, so that many rows fit a narrow terminal."""
    for comparison in comparisons:
        table = _table("Metric", *(row.name for row in comparison.rows))
        for name in headline(comparison.variants, metrics):
            table.add_row(name, *(_mean(row.metrics.get(name)) for row in comparison.rows))
        console = _opened(comparison)
        console.print(table)
        _print_notes(console, comparison, [])


def _print_report(report: Report) -> None:
    table = _table("Metric", "Value", "95% interval")
    table.add_column("Variant", style="dim")
    for name, value in report.metrics.items():
        interval = bracketed(report.intervals.get(name))
        table.add_row(name, f"{value:.2f}", Text(interval, "dim"), report.variants[name])
    console, notes = _opened(report), []
    console.print(table)
    if not report.reply_turns:
        notes.append("This split has no reply text, so only selection is reported.")
    elif report.checked is not None and "f1" in report.metrics:
        notes.append(f"{REPLIES[report.checked]}.")
    if report.paper:
        names = report.paper.metrics
        cited = _table("System", *(name.replace("_", " ") for name in names))
        for system, row in {"measured here": report.metrics, **report.paper.rows}.items():
            cited.add_row(
                system, *figures(row, names), style="bold" if row is report.metrics else ""
            )
        console.print(f"\nBeside {report.paper.citation}", cited)
        notes.append(report.paper.caveat)
    _print_notes(console, report, notes)


def _opened(report: Report | Comparison) -> Console:
    console = new_console(highlight=False)
    size = f"{report.turns:,} turns of {report.dialogues:,} dialogues"
    console.print(literal(f"{report.dataset}/{report.split}: {size}", "bold"))
    return console


def _print_notes(console: Console, report: Report | Comparison, notes: list[str]) -> None:
    reasons = [why_no_paper(report.no_paper_because)] if report.no_paper_because else []
    for note in (*notes, *reasons):
        console.print(literal(note, "dim"), soft_wrap=True)
    for warning in report.warnings:
        console.print(literal(warning, "yellow"), soft_wrap=True)


def _table(first: str, *others: str) -> Table:
    columns = (Column(literal(name), justify="right", overflow="fold") for name in others)
    return Table(
        Column(first, no_wrap=True), *columns, box=None, header_style="dim", collapse_padding=True
    )


def _mean(cell: Cell | None) -> str:
    return f"{cell.mean:.2f}" if cell else ABSENT

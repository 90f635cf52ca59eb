"""Evaluation reports in the terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from kgchat.evaluation.evaluate import Report
from kgchat.evaluation.metrics import DESCRIPTIONS
from kgchat.progress import literal


def print_report(report: Report) -> None:
    table = Table("Metric", "Value", "Variant", box=None, header_style="dim")
    table.columns[1].justify = "right"
    for name, value in report.metrics.items():
        table.add_row(name, f"{value:.2f}", Text(DESCRIPTIONS[name], "dim"))
    console = Console()
    console.print(literal(f"{report.dataset}/{report.split}: {report.turns:,} turns", "bold"))
    console.print(table)
    if not report.official:
        console.print("Not a verified official split: do not compare with papers.", style="dim")
    if not report.reply_turns:
        console.print("This split has no reply text, so only selection is reported.", style="dim")

"""Turns and reports in the terminal. Users' text enters only through `literal`."""

from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from kgchat.chat.turn import Span, Turn
from kgchat.progress import literal

if TYPE_CHECKING:
    from kgchat.evaluation.evaluate import Report

MAX_WIDTH = 100
BAR_WIDTH = 5
EVIDENCE_HEADINGS = {"answered": "Evidence", "unknown": "Closest, but no answer"}


def print_turn(turn: Turn, as_json: bool, asked: str | None = None) -> None:
    """`asked` is echoed where no prompt has shown it."""
    if as_json:
        print(turn.to_json(), flush=True)
        return
    console = Console()
    if asked:
        console.print(literal(f"> {asked}"))
    styled = console.is_terminal and not console.no_color
    with console.capture() as view:
        console.print(turn_view(turn, styled), width=min(console.width, MAX_WIDTH))
    print("\n".join(line.rstrip() for line in view.get().splitlines()), flush=True)


def turn_view(turn: Turn, styled: bool = True) -> RenderableType:
    """Without styles to highlight it, a span stands in brackets."""
    parts: list[RenderableType] = [_replies(turn)]
    if turn.spans and turn.status in EVIDENCE_HEADINGS:
        parts += [Text(), Text(EVIDENCE_HEADINGS[turn.status], "dim"), _spans(turn, styled)]
    return Padding(Group(*parts), (1, 0, 1, 2), expand=False)


def _replies(turn: Turn) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim")
    grid.add_column(overflow="fold")
    on_several_spans = any(reply.span for reply in turn.replies)
    for number, reply in enumerate(turn.replies, 1):
        text = Text.assemble(literal(reply.text, "bold" if number == 1 else ""))
        if reply.span is not None and on_several_spans:
            text.append(f"  (span {reply.span + 1})", "dim")
        if reply.span is not None and reply.quoted:
            text.append("  (quoted)", "dim")
        grid.add_row(str(number), text)
    return grid


def _spans(turn: Turn, styled: bool) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    used = {reply.span for reply in turn.replies}
    for number, span in enumerate(turn.spans):
        filled = round(BAR_WIDTH * span.score)
        bar = Text.assemble(("█" * filled, "cyan"), ("░" * (BAR_WIDTH - filled), "dim"))
        sentence = _sentence(span, selected=number in used, styled=styled)
        if place := " · ".join(filter(None, (span.title, span.source))):
            sentence.append("\n").append(literal(place, "dim"))
        grid.add_row(bar.append(f" {span.score:.2f}"), sentence)
    return grid


def _sentence(span: Span, selected: bool, styled: bool) -> Text:
    marked = span.text if styled else f"[{span.text}]"
    return Text.assemble(
        literal(span.sentence[: span.start]),
        literal(marked, "black on yellow" if selected else "underline"),
        literal(span.sentence[span.end :]),
        style="" if selected else "dim",
    )


def print_report(report: "Report") -> None:
    from kgchat.evaluation.metrics import DESCRIPTIONS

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

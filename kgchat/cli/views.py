"""Turns in the terminal. Users' text enters only through `literal`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from kgchat.chat.turn import Span, Turn
from kgchat.progress import literal, stderr

MAX_WIDTH = 100
BAR_WIDTH = 5
MAX_USED_FACTS = 8
MAX_FACT_CHARS = 160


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


@contextmanager
def evidence_preview(shown: bool) -> Iterator[Callable[[Turn], None] | None]:
    """Shows a turn's spans until its replies are ready, and then clears them."""
    if not shown or not stderr.is_terminal:
        yield None
        return
    from rich.live import Live

    def show(turn: Turn) -> None:
        if turn.status == "answered":
            live.update(Padding(_spans(turn, not stderr.no_color), (1, 0, 0, 2)), refresh=True)

    with Live(console=stderr, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield show


def turn_view(turn: Turn, styled: bool = True) -> RenderableType:
    """Without styles to highlight it, what the replies rest on stands in brackets."""
    parts: list[RenderableType] = [_replies(turn)]
    sections = {
        "Evidence": _spans(turn, styled),
        "Facts, by r^f": _facts(turn, styled),
        "Diffused entities, by r^e": _entities(turn, styled),
    }
    for heading, rows in sections.items():
        if rows.row_count and turn.status != "chat":
            closest = turn.status == "unknown" and len(parts) == 1
            parts += [Text(), Text("Closest, but no answer" if closest else heading, "dim"), rows]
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


def _scored(rows: Iterable[tuple[float, Text]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for score, text in rows:
        filled = round(BAR_WIDTH * score)
        bar = Text.assemble(("█" * filled, "cyan"), ("░" * (BAR_WIDTH - filled), "dim"))
        grid.add_row(bar.append(f" {score:.2f}"), text)
    return grid


def _facts(turn: Turn, styled: bool) -> Table:
    """A long answer rests on many facts. --json has them all."""
    hidden = [fact for fact in turn.facts if fact.used and not fact.computed][MAX_USED_FACTS:]
    grid = _scored(
        (fact.score, _marked(_cut(fact.text), fact.used, styled))
        for fact in turn.facts
        if fact not in hidden
    )
    if hidden:
        grid.add_row("", Text(f"and {len(hidden)} more", "dim"))
    return grid


def _entities(turn: Turn, styled: bool) -> Table:
    rows = []
    for entity in turn.entities:
        why = literal(_cut(" · ".join(entity.why)), "dim")
        rows.append(
            (entity.score, Text.assemble(_marked(entity.name, entity.used, styled), "  ", why))
        )
    return _scored(rows)


def _marked(text: str, used: bool, styled: bool) -> Text:
    return literal(f"[{text}]" if used and not styled else text, "yellow" if used else "")


def _cut(text: str) -> str:
    return text if len(text) <= MAX_FACT_CHARS else text[: MAX_FACT_CHARS - 1] + "…"


def _spans(turn: Turn, styled: bool) -> Table:
    used, rows = {reply.span for reply in turn.replies}, []
    for number, span in enumerate(turn.spans):
        sentence = _sentence(span, selected=number in used, styled=styled)
        if place := " · ".join(filter(None, (span.title, span.source))):
            sentence.append("\n").append(literal(place, "dim"))
        rows.append((span.score, sentence))
    return _scored(rows)


def _sentence(span: Span, selected: bool, styled: bool) -> Text:
    marked = span.text if styled else f"[{span.text}]"
    return Text.assemble(
        literal(span.sentence[: span.start]),
        literal(marked, "black on yellow" if selected else "underline"),
        literal(span.sentence[span.end :]),
        style="" if selected else "dim",
    )

"""Turns in the terminal. Users' text enters only through `literal`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from kgchat.chat.turn import Entity, Evidence, Fact, Reply, Span, Turn
from kgchat.progress import literal, new_console, stderr

MAX_WIDTH = 100
BAR_WIDTH = 6
MAX_USED_FACTS = 8
MAX_CHARS = 120  # of evidence that no reply rests on
MAX_USED_CHARS = 500
RIVAL = 0.5  # the score from which a span or a fact might have been the answer
# Mid tones of the 256, which no theme changes, so that they read on dark and light alike.
ACCENT = "color(32)"
HIGHLIGHT = "color(16) on color(222)"
HEADINGS = {Span: "Evidence", Fact: "Facts, by r^f", Entity: "Diffused entities, by r^e"}

Numbered = tuple[int, Evidence]


@dataclass(frozen=True)
class Screen:
    """Where views are printed. In a pipe or with NO_COLOR, brackets stand in for highlights."""

    console: Console

    @classmethod
    def on(cls, file: TextIO) -> "Screen":
        return cls(new_console(file=file))

    @property
    def styled(self) -> bool:
        return self.console.color_system is not None

    def print(self, *blocks: RenderableType | None) -> None:
        """With a margin, and an empty line between blocks."""
        with self.console.capture() as view:
            self.console.print(_page(blocks), width=min(self.console.width, MAX_WIDTH))
        lines = (line.rstrip() for line in view.get().split("\n"))
        print("\n".join(lines), end="", file=self.console.file, flush=True)

    def marked(self, text: str, style: str) -> Text:
        return literal(text if self.styled else f"[{text}]", style)


def print_turn(turn: Turn, as_json: bool, hints: bool = False) -> None:
    """`hints` name the commands that take the numbers."""
    if as_json:
        print(turn.to_json(), flush=True)
    else:
        screen = Screen.on(sys.stdout)
        screen.print(*turn_view(turn, screen, hints))


@contextmanager
def evidence_preview(shown: bool) -> Iterator[Callable[[Turn], None] | None]:
    """Shows a turn's spans until its replies are ready, and then clears them."""
    if not shown or not stderr.is_terminal:
        yield None
        return
    from rich.live import Live

    screen = Screen.on(sys.stderr)

    def show(turn: Turn) -> None:
        if turn.status == "answered":
            best = rows([scored(1, turn.spans[0], turn, screen)], fixed=2)
            live.update(_page([Text("…", "dim"), best]), refresh=True)

    with Live(
        console=screen.console, auto_refresh=False, transient=True, redirect_stdout=False
    ) as live:
        yield show


def turn_view(turn: Turn, screen: Screen, hints: bool) -> Iterator[RenderableType]:
    first, *others = (_reply(reply, turn) for reply in turn.replies)
    first.stylize_before("bold")
    yield rows([(Text("●", ACCENT), first)])
    if others:
        numbered = ((Text(str(number), ACCENT), text) for number, text in enumerate(others, 2))
        yield section("Other replies", rows(numbered), "/pick N" * hints)
    if turn.status == "chat":
        return
    for place, (kind, group) in enumerate(groupby(enumerate(turn.evidence, 1), _kind)):
        items = list(group)
        if _is_beside_the_point([item for _, item in items], turn):
            continue
        # A long answer rests on many facts. /why and --json have them all.
        used = [
            n for n, item in items if isinstance(item, Fact) and item.used and not item.computed
        ]
        hidden = used[MAX_USED_FACTS:]
        grid = rows(
            (scored(n, item, turn, screen) for n, item in items if n not in hidden), fixed=2
        )
        if hidden:
            grid.add_row("", "", Text(f"and {len(hidden)} more", "dim"))
        closest = turn.status == "unknown" and not place
        heading = "Closest, but no answer" if closest else HEADINGS[kind]
        yield section(heading, grid, "/use N" * (hints and not place))


def section(heading: str, body: RenderableType, hint: str = "") -> Group:
    return Group(Text(f"{heading}  ·  {hint}" if hint else heading, "dim"), body)


def rows(cells: Iterable[Sequence[RenderableType]], fixed: int = 1) -> Table:
    """The first `fixed` columns keep their width, and the last one wraps."""
    grid = Table.grid(padding=(0, 2))
    for _ in range(fixed):
        grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for row in cells:
        grid.add_row(*row)
    return grid


def scored(number: int, item: Evidence, turn: Turn, screen: Screen, digits: int = 2) -> list[Text]:
    """The cells of one piece of evidence. A runner-up to an answer is dim."""
    used = turn.rests_on(item)
    if isinstance(item, Span):
        text = _sentence(item, used, screen)
    else:
        name = item.text if isinstance(item, Fact) else item.name
        name = cut(name, MAX_USED_CHARS if used else MAX_CHARS)
        text = Text.assemble(screen.marked(name, ACCENT) if used else literal(name))
    if isinstance(item, Entity):
        text.append("  ").append(literal(cut(merged(item.why)), "dim"))
        if screen.console.is_terminal:  # one line each, where /why is at hand for the rest
            text.no_wrap, text.overflow = True, "ellipsis"
    elif not used and turn.status == "answered":
        text.stylize_before("dim")
    return [Text(str(number), ACCENT), bar(item.score, digits), text]


def merged(reasons: Iterable[str]) -> str:
    """Each relation once: "theme: war, exile · genre: drama"."""
    values: dict[str, list[str]] = {}
    for relation, colon, value in (reason.partition(": ") for reason in reasons):
        values.setdefault(relation + colon, []).append(value)
    return " · ".join(relation + ", ".join(each) for relation, each in values.items())


def bar(score: float, digits: int = 2) -> Text:
    whole, half = divmod(round(2 * BAR_WIDTH * min(max(score, 0), 1)), 2)
    filled = "━" * whole + "╸" * half
    track = ("─" * (BAR_WIDTH - len(filled)), "dim")
    return Text.assemble((filled, ACCENT), track, (f" {score:.{digits}f}", "dim"))


def cut(text: str, limit: int = MAX_CHARS) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _page(blocks: Iterable[RenderableType | None]) -> Padding:
    spaced = [part for block in blocks if block is not None for part in (Text(), block)]
    return Padding(Group(*spaced), (0, 1, 1, 2), expand=False)


def _kind(numbered: Numbered) -> type[Evidence]:
    return type(numbered[1])


def _is_beside_the_point(items: list[Evidence], turn: Turn) -> bool:
    """With documents and a KB both loaded, the side that lost is shown only if it is a rival."""
    by_documents = any(map(turn.rests_on, turn.spans))
    has_lost = isinstance(items[0], Span) != by_documents and not any(map(turn.rests_on, items))
    is_rival = not isinstance(items[0], Entity) and items[0].score >= RIVAL
    return turn.status == "answered" and has_lost and not is_rival


def _reply(reply: Reply, turn: Turn) -> Text:
    notes = []
    if reply.span is not None and any(other.span for other in turn.replies):
        notes.append(f"from {reply.span + 1}")
    if reply.span is not None and reply.quoted:
        notes.append("quoted")
    note = f"  ({', '.join(notes)})" if notes else ""
    return Text.assemble(literal(reply.text), (note, "dim not bold"))


def _sentence(span: Span, used: bool, screen: Screen) -> Text:
    """A long sentence is cut on both sides of its span."""
    limit = MAX_USED_CHARS if used else MAX_CHARS
    side = max(limit - len(span.text), 40) // 2 if len(span.sentence) > limit else limit
    before, after = span.sentence[: span.start], span.sentence[span.end :]
    text = Text.assemble(
        literal(cut(before[::-1], side)[::-1]),
        screen.marked(cut(span.text, limit), HIGHLIGHT if used else ""),
        literal(cut(after, side)),
    )
    if place := " · ".join(filter(None, (cut(span.title), span.source))):
        text.append("\n").append(literal(place, "dim"))
    return text

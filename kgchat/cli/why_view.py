"""The view of /why."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from rich.console import RenderableType
from rich.text import Text

from kgchat.chat.explanation import Explanation
from kgchat.chat.turn import PASSED, Entity, Span
from kgchat.cli import views
from kgchat.cli.views import ACCENT, HIGHLIGHT, Screen, bar, cut, merged, rows, scored, section
from kgchat.progress import literal
from kgchat.runtime.generation import Token

DIGITS = 4
MAX_ACTS = 3
NOTABLE = 0.01  # the copy gate's share in a token
MAX_EXAMPLES = 2  # of each fault
HEADINGS = views.HEADINGS | {Span: "Sentences, by p(z_k | c)"}


def why_view(why: Explanation, screen: Screen) -> Iterator[RenderableType]:
    if why.acts:
        acts = list(why.acts.items())[:MAX_ACTS]
        yield section("What was asked", rows((bar(p, DIGITS), Text(act)) for act, p in acts))
    for kind in dict.fromkeys(map(type, why.evidence)):
        yield section(HEADINGS[kind], _scores(why, kind, screen))
    if any(why.tokens):
        replies = [(n, tokens) for n, tokens in enumerate(why.tokens, 1) if tokens]
        yield section(
            "Tokens taken from the evidence",
            rows((Text(str(n), ACCENT), _copied(tokens, screen)) for n, tokens in replies),
        )
    if why.turn.checks:
        yield _verdicts(why)
    yield from (Text(note, "dim") for note in why.notes)


def _scores(why: Explanation, kind: type, screen: Screen) -> RenderableType:
    items = [(n, item) for n, item in enumerate(why.evidence, 1) if isinstance(item, kind)]
    grid = rows((), fixed=2)
    for number, item in items:
        paths = why.paths.get(item.name, []) if isinstance(item, Entity) else []
        if isinstance(item, Entity) and paths:
            item = replace(item, why=[])
        grid.add_row(*scored(number, item, why.turn, screen, DIGITS))
        for line in _path_lines(paths):
            grid.add_row("", "", literal(line, "dim"))
    for name, probability in why.prior.items() if kind is Span else ():
        grid.add_row("", bar(probability, DIGITS), Text(f"({name})"))
    return grid


def _path_lines(paths: list[list[str]]) -> Iterator[str]:
    """Paths that differ only in their last link share a line."""
    links: dict[tuple[str, ...], list[str]] = {}
    for *start, link, _ in paths:
        links.setdefault(tuple(start), []).append(link)
    for hops, last in links.items():
        yield " → ".join(map(cut, (*hops, merged(last), paths[0][-1])))


def _copied(tokens: list[Token], screen: Screen) -> Text:
    text = Text()
    for taken, run in groupby(tokens, lambda token: token.copied is not None):
        words = "".join(token.text for token in run)
        if taken and words.strip():
            text.append(" " * words.startswith(" ")).append(screen.marked(words.strip(), HIGHLIGHT))
        else:
            text.append(literal(words))
    shares = [(token.text.strip(), token.copied or 0.0) for token in tokens]
    notable = " · ".join(f"{word} {share:.0%}" for word, share in shares if share >= NOTABLE)
    most = f"at most {max(share for _, share in shares):.1%} of any token"
    return text.append("\n").append(literal(f"through the copy gate: {notable or most}", "dim"))


def _verdicts(why: Explanation) -> RenderableType:
    checks, grid = why.turn.checks, rows(())
    for fault, count in sorted(checks.items(), key=lambda pair: (pair[0] != PASSED, -pair[1])):
        text = Text(fault if fault == PASSED else f"refused: {fault}")
        samples = [sample for sample, its in why.turn.refused.items() if its == fault]
        for sample in samples[:MAX_EXAMPLES]:
            text.append("\n").append(literal(f"✗ {cut(sample)}", "dim"))
        grid.add_row(str(count), text)
    return section(f"The check of {sum(checks.values())} samples", grid)

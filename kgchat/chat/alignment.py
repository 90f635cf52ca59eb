"""Which of the evidence's terms a reply uses."""

from kgchat.chat.terms import Term

BEAM = 8
REUSE_COST = 100

_Path = tuple[int, list[tuple[Term, int]]]  # its cost, and (the reply's term, its place) so far


def align(reply: list[Term], evidence: list[Term]) -> list[tuple[Term, Term]]:
    """Pair equal terms, so that neighbours in the reply lie close together in the evidence."""
    paths: list[_Path] = [(0, [])]
    for term in reply:
        places = [place for place, source in enumerate(evidence) if source.stem == term.stem]
        longer = [_extended(path, term, place) for path in paths for place in places]
        paths = sorted(longer, key=lambda path: path[0])[:BEAM] or paths
    return [(term, evidence[place]) for term, place in paths[0][1]]


def _extended(path: _Path, term: Term, place: int) -> _Path:
    cost, pairs = path
    if pairs:
        cost += abs(place - pairs[-1][1] - 1)
        cost += REUSE_COST * any(place == taken for _, taken in pairs)
    return cost, [*pairs, (term, place)]

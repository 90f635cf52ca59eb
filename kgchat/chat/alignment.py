"""Which of the evidence's terms a reply uses, and the rules on where it puts them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from kgchat.chat import lexicon
from kgchat.chat.terms import NOT, Term, main_clause, terms_of
from kgchat.knowledge.words import words
from kgchat.models.colv.prompt import Knowledge

BEAM = 8
REUSE_COST = 100

_Path = tuple[int, list[tuple[Term, int]]]  # its cost, and (the reply's term, its place) so far


class Comparison:
    def __init__(self, reply: str, message: str, knowledge: Knowledge) -> None:
        self.reply, self.message, self.sentence = reply, message, knowledge.sentence.text
        self.title = knowledge.sentence.title
        self.said, self.known = set(words(reply)), set(words(self.sentence))
        self.terms, self.evidence = terms_of(reply), terms_of(self.sentence)
        self.span = [t for t in self.evidence if knowledge.start <= t.start < knowledge.end]
        self.asked = {term.stem for term in terms_of(message)}
        self.pairs = align(self.terms, self.evidence)
        self.used = [source for _, source in self.pairs]
        # What stands before a colon governs every item after it.
        self.lead_in = [term for term in self.evidence if term.start < self.sentence.find(": ")]
        self.clauses = {term.clause for term in self.used + self.lead_in}

    @cached_property
    def main_clause(self) -> list[Term]:
        return self.lead_in or (main_clause(self.sentence, self.span[0]) if self.span else [])

    @cached_property
    def neighbours(self) -> list[tuple[Term, Term]]:
        """The pairs that come right after the same term in the reply and in the evidence."""
        return [
            (term, source)
            for (earlier, before), (term, source) in pairwise(self.pairs)
            if self.follows(source, before) and self.follows(term, earlier)
        ]

    def omits(self, terms: Iterable[Term]) -> bool:
        return any(term not in self.used and term.stem not in lexicon.GLUE for term in terms)

    def leaves_unsaid(self, terms: Iterable[Term]) -> bool:
        """Whether any of the terms is neither in the reply nor in the user's message."""
        named = self.asked | lexicon.GLUE | {term.stem for term in self.terms}
        return any(term.stem not in named for term in terms)

    def clause_of(self, term: Term) -> list[Term]:
        return [other for other in self.evidence if other.clause == term.clause]

    def modifiers_of(self, noun: Term) -> list[Term]:
        """The unused words right before a noun, with no function word or mark between."""
        terms = self.evidence
        place = start = terms.index(noun)
        while start and terms[start].gap in (" ", "-") and terms[start - 1] not in self.used:
            start -= 1
        return list(terms[start:place])

    def follows(self, later: Term, earlier: Term) -> bool:
        """Whether the two are neighbours in their text."""
        return later.start == earlier.start + len(earlier.word) + len(later.gap)


def align(reply: Sequence[Term], evidence: Sequence[Term]) -> list[tuple[Term, Term]]:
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


def reordered(c: Comparison) -> bool:
    """One phrase may move to the front, together with the word that ties it to the rest."""
    jumps = [(moved, back) for moved, back in pairwise(c.used) if back.start < moved.start]
    if len(jumps) != 1:
        return bool(jumps)
    (term, source), (_, back) = c.pairs[0], jumps[0]
    place = c.evidence.index(source)
    if place - c.evidence.index(back) <= 1:  # neighbours changed places, or the phrase moved inside
        return False
    ties = source.after & lexicon.TIES
    opens_clause = c.evidence[place - 1].clause != source.clause
    is_cut_loose = not (ties or opens_clause or source.stem in lexicon.HEDGES)
    return is_cut_loose or bool(ties - term.after)


def lost_preposition(c: Comparison) -> bool:
    """So "online or by phone" is not "online or phone"."""
    return any(
        source.after & lexicon.PREPOSITIONS
        and not term.after & (lexicon.PREPOSITIONS | lexicon.AUXILIARIES)
        for term, source in c.neighbours
    )


def added_preposition(c: Comparison) -> bool:
    """So "except guide dogs" is not "except on guide dogs". A day or a month may take one."""
    return any(
        source.gap == " "
        and term.gap.strip() in lexicon.PREPOSITIONS - {"for", "to"}
        and term.word.lower().removesuffix("s") not in lexicon.DATES
        for term, source in c.neighbours
    )


def moved_adverb(c: Comparison) -> bool:
    """An adverb qualifies its neighbour, so it may not be put before another word."""
    for (term, adverb), (following, source) in pairwise(c.pairs):
        is_adverb = adverb.word.endswith("ly") or adverb.stem in ("almost", "even", "still")
        swapped = c.follows(adverb, source) and adverb.stem != "only"
        if is_adverb and term.clause == following.clause and not swapped:
            own = [t for t in c.clause_of(adverb) if c.follows(t, adverb) and t in c.used]
            goes_back = source.start < adverb.start and not following.after & lexicon.TIES
            if goes_back or own not in ([], [source]):
                return True
    return False


def moved_name(c: Comparison) -> bool:
    """One name may not take another's place, nor turn from "in Paris" into the subject."""
    for term, source in c.pairs[:1]:
        is_freed = source.after & lexicon.PREPOSITIONS and not term.after & lexicon.PREPOSITIONS
        if source.is_name and is_freed and not c.lead_in:
            return True
    for (_, before), (term, source) in pairwise(c.pairs):
        place = c.evidence.index(before) + 1
        ousted = next(iter(c.evidence[place:]), source)
        is_adjective = before.is_name and before.after & {"a", "an"} and ousted.gap == " "
        if is_adjective and ousted not in c.used and term.after & lexicon.AUXILIARIES:
            return True  # "a Louisiana port" is not Louisiana
        is_denied = any(t.stem == NOT and c.follows(source, t) for t in c.used)  # "not to Hull"
        if ousted == source or is_denied or not (ousted.is_name and source.word[0].isupper()):
            continue
        # "Queen Victoria" may be cut to "Victoria", and "Leeds and York" to "York".
        skipped = c.evidence[place + 1 : c.evidence.index(source) + 1]
        is_shortened = skipped and all(t.is_name and t.after <= {"and", "or"} for t in skipped)
        said, other = (t.after & lexicon.PREPOSITIONS for t in (term, ousted))
        is_fetched = source.start < before.start and ousted not in c.used
        if (said == other and not is_shortened) or (is_fetched and not said <= source.after):
            return True
    return False

"""From the tagger's word probabilities and the name index to a Parse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.names import Candidate, Word, word_keys, words_of
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.namesakes import qualified
from kgchat.knowledge.parsing.nouns import names_the_kb
from kgchat.knowledge.parsing.numerals import NUMBER, read_number
from kgchat.knowledge.parsing.operators import find_operators
from kgchat.knowledge.parsing.parse import Mention, Operator, Parse, Part, overlap
from kgchat.knowledge.words import FUNCTION_WORDS, HAN

OTHER, NAME, REFUSED, KIND = TAGS = range(4)
MAX_CHARS = 400  # of a longer message, its start and its end are read
LIKELY = 0.5
BENEFIT_OF_DOUBT = 3
POSSIBLE = 0.02
SURELY_A_NAME = 0.75  # what a word needs to count as a name that the KB lacks
_LOOKS_LIKE_OPERATOR = re.compile(r"(?:top|first|last|max|min|maximum|minimum|\w+est) \w|最..|.*\d")
_LOOKS_NEGATIVE = re.compile(r"non?[ -]\w|[无不非]..")
_IS_NUMBER = re.compile(NUMBER, re.IGNORECASE)


@dataclass(frozen=True)
class Spelt:
    """A message, and every name that its words spell."""

    kb: KnowledgeBase
    text: str
    words: list[Word]
    candidates: list[Candidate]

    @classmethod
    def of(cls, kb: KnowledgeBase, text: str) -> "Spelt":
        if len(text) > MAX_CHARS:
            text = f"{text[: MAX_CHARS // 2]} … {text[-MAX_CHARS // 2 :]}"
        words = words_of(text)
        stock = [found for found in cues.FORMULA.finditer(text) if found[0][1:].islower()]
        candidates = [
            name
            for name in kb.names.candidates(text, words)
            if not any(
                phrase.start() <= words[name.first].start
                and words[name.last - 1].end <= phrase.end()
                for phrase in stock
            )
        ]
        spelt = cls(kb, text, words, candidates)
        return replace(spelt, candidates=list(map(spelt._usual, candidates)))

    def _usual(self, name: Candidate) -> Candidate:
        """One record's genre, "horror film", must not hide the thousand with "horror"."""
        kb, degrees = self.kb, self.kb.graph.in_degree
        if kb.is_record(name.nodes[0]) or name.last - name.first < 2:
            return name
        if not names_the_kb(kb, self.quote(name.last - 1, name.last)):
            return name
        shorter = (c for c in self.candidates if c[:2] == (name.first, name.last - 1))
        values = tuple(n for c in shorter for n in c.nodes if not kb.is_record(n))
        is_commoner = values and degrees[list(values)].sum() > degrees[list(name.nodes)].sum()
        return name._replace(nodes=values, exact=False) if is_commoner else name

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self.words[first].start, self.words[last - 1].end

    def quote(self, first: int, last: int) -> str:
        return self.text[slice(*self.span(first, last))]

    def as_written(self, candidate: Candidate) -> bool:
        quote = self.quote(candidate.first, candidate.last)
        return any(quote in self.kb.graph.names[node] for node in candidate.nodes)

    def is_unmistakable(self, candidate: Candidate) -> bool:
        """Too long and too particular to be spelt by chance."""
        keys = [word.key for word in self.words[candidate.first : candidate.last]]
        if not keys[0].isascii():
            return len(keys) >= 4 and self.kb.is_record(candidate.nodes[0])
        capitals = sum(self.text[w.start].isupper() for w in self.words[slice(*candidate[:2])])
        return candidate.exact and (
            len(keys) >= 5 or (capitals >= 2 and self.as_written(candidate))
        )


def link(spelt: Spelt, tags: np.ndarray) -> Parse:
    """`tags` holds each word's probabilities, (words, TAGS)."""
    text, named = spelt.text, tags[:, NAME] + tags[:, REFUSED]
    mentions = qualified(spelt.kb, text, list(_mentions(spelt, tags)))
    names = [m for m in mentions if m.nodes and not _IS_NUMBER.fullmatch(text[m.start : m.end])]
    operators = find_operators(_without_columns(spelt), [n for n in names if not n.doubtful])
    if operators or len(mentions) > 1:
        mentions = [mention for mention in mentions if not mention.doubtful]
    mentions = [m for m in mentions if not any(overlap(m, other) for other in operators)]
    for mention in [m for m in mentions if not m.nodes]:
        if _IS_NUMBER.fullmatch(text[mention.start : mention.end]):
            bound = read_number(text[mention.start : mention.end])
            operators.append(Operator(mention.start, mention.end, 0, bounds=(bound, bound)))
            mentions.remove(mention)
    parts = Parse(text, tuple(mentions), tuple(operators)).parts
    rest = _without_columns(spelt)
    for part in parts:
        rest = rest[: part.start] + "_" * (part.end - part.start) + rest[part.end :]
    parts, loose_negation = _negated(rest, parts)
    is_kind = (tags[:, KIND] > LIKELY) & (named < LIKELY)
    is_kind &= np.array([rest[word.start] != "_" for word in spelt.words], dtype=bool)
    numbered = re.search(r"\d", rest) and all(operator.places == (0, 1) for operator in operators)
    return Parse(
        text,
        tuple(part for part in parts if isinstance(part, Mention)),
        tuple(part for part in parts if isinstance(part, Operator)),
        tuple(spelt.quote(*run) for run in _runs(is_kind)),
        loose_negation,
        bool(cues.LOOSE_COMPARISON.search(rest) or numbered) or len(text) > MAX_CHARS,
    )


def _without_columns(spelt: Spelt) -> str:
    """ "Top speed" is no operator, nor "non-smoking" a negation, where it names a column."""
    text = spelt.text
    for relation in spelt.kb.relations:
        if _LOOKS_LIKE_OPERATOR.match(relation.label) or _LOOKS_NEGATIVE.match(relation.label):
            text = re.sub(re.escape(relation.label), "x" * len(relation.label), text, flags=re.I)
    return text


def _mentions(spelt: Spelt, tags: np.ndarray) -> Iterator[Mention]:
    named = tags[:, NAME] + tags[:, REFUSED]

    def mention(found: Candidate, doubtful: bool = False) -> Mention:
        words = slice(found.first, found.last)
        start, end = spelt.span(found.first, found.last)
        is_record = any(map(spelt.kb.is_record, found.nodes))
        refused = bool(tags[words, REFUSED].sum() > tags[words, NAME].sum())
        refused = refused and not _is_liked(_without_columns(spelt), start, end)
        doubtful = doubtful or _is_pronoun(spelt.text, start, end)
        confidence = float(named[words].mean())
        return Mention(
            start, end, found.nodes, is_record, found.exact, confidence, refused, doubtful
        )

    def likelihood(found: Candidate) -> float:
        # A value can be taken for the records' kind: "guitars".
        as_value = 0 if spelt.kb.is_record(found.nodes[0]) else tags[found.first, KIND]
        as_value *= not names_the_kb(spelt.kb, spelt.quote(found.first, found.last))
        likely = named[found.first : found.last].mean()
        # To drop a condition is worse than to add one, which the reply would show.
        likely *= 1 if spelt.kb.is_record(found.nodes[0]) else BENEFIT_OF_DOUBT
        span = spelt.span(found.first, found.last)
        titled = spelt.text[slice(*span)].lower() in cues.PRONOUN_NAMES and not _is_pronoun(
            spelt.text, *span
        )
        return 1.0 if spelt.is_unmistakable(found) or titled else float(likely + as_value)

    chosen: list[Candidate] = []
    free = np.ones(len(spelt.words), dtype=bool)
    for found in sorted(spelt.candidates, key=lambda c: (c.first - c.last, not c.exact)):
        if likelihood(found) > LIKELY and free[found.first : found.last].all():
            chosen.append(found)
            free[found.first : found.last] = False
    for first, last in _runs(named > LIKELY):
        inside = [found for found in chosen if first <= found.first and found.last <= last]
        if not free[first:last].any():
            if _are_one_name(spelt, inside):
                chosen = [found for found in chosen if found not in inside]
                nodes = spelt.kb.names.nearest(_keys(spelt, first, last))
                chosen.append(Candidate(first, last, nodes, False))
            continue
        # "Jurasic Park" is one name, although "Park" may be another.
        whole = free[first:last].sum() + sum(c.last - c.first for c in inside) == last - first
        if whole and (nodes := spelt.kb.names.nearest(_keys(spelt, first, last))):
            chosen = [found for found in chosen if found not in inside]
            chosen.append(Candidate(first, last, nodes, False))
            continue
        if not inside and (longer := _cut_short(spelt, first, last, free)):
            chosen.append(longer)
            free[first : longer.last] = False
            continue
        for start, end in _runs(free[first:last]):
            left = _unlinked(spelt, first + start, first + end, alone=not inside)
            if left and (left.nodes or named[left.first : left.last].mean() > SURELY_A_NAME):
                chosen.append(left)
    yield from map(mention, sorted(chosen))
    if not chosen and spelt.candidates:
        best = max(spelt.candidates, key=lambda c: likelihood(c) * (c.last - c.first))
        is_kind = not spelt.kb.is_record(best.nodes[0]) and names_the_kb(
            spelt.kb, spelt.quote(*best[:2])
        )
        if likelihood(best) > POSSIBLE and not is_kind:
            yield mention(best, doubtful=True)


def _are_one_name(spelt: Spelt, names: list[Candidate]) -> bool:
    """ "Star Wars" is not the films Star! and War: a list of titles has commas or an "and"."""
    if len(names) < 2 or all(name.last - name.first > 1 for name in names):
        return False
    tables = {spelt.kb.graph.tables[name.nodes[0]] for name in names}
    quote = spelt.quote(min(names).first, max(names).last)
    are_records = all(spelt.kb.is_record(name.nodes[0]) for name in names) and len(tables) == 1
    return are_records and re.fullmatch("[A-Za-z ]+", quote) is not None


def _cut_short(spelt: Spelt, first: int, last: int, free: np.ndarray) -> Candidate | None:
    """The tagger can end a misspelt name too early, where its last part is a common word."""
    for end in (last + 1, last + 2):
        if end <= len(free) and free[first:end].all():
            nodes = spelt.kb.names.nearest(_keys(spelt, first, end))
            if nodes and len(word_keys(spelt.kb.graph.names[nodes[0]])) == end - first:
                return Candidate(first, end, nodes, False)
    return None


def _unlinked(spelt: Spelt, first: int, last: int, alone: bool) -> Candidate | None:
    keys = _keys(spelt, first, last)
    if FUNCTION_WORDS.union("s的了是和").issuperset(keys):
        return None
    if names_the_kb(spelt.kb, spelt.quote(first, last)):
        return None
    # Beside another name it may be a value ("Nolan thrillers"), but "Kestrel 3" is no Kestrel 2.
    nodes = () if alone else spelt.kb.names.nearest(keys)
    return Candidate(first, last, tuple(n for n in nodes if not spelt.kb.is_record(n)), False)


def _keys(spelt: Spelt, first: int, last: int) -> list[str]:
    return [word.key for word in spelt.words[first:last]]


def _is_liked(text: str, start: int, end: int) -> bool:
    """In "I want rose but I hate oud" the tagger may take both for refused."""
    if HAN.search(text) and not cues.REFUSING_IN_CHINESE.search(text):
        return True
    stops = [stop.end() for stop in cues.CLAUSE_END.finditer(text, 0, start)]
    before = text[max(stops, default=0) : start]
    denied = cues.NEGATION.search(before) or cues.DISLIKING.search(before)
    return bool(cues.LIKING.search(before) and not denied and cues.CLAUSE_END.search(text, end))


def _is_pronoun(text: str, start: int, end: int) -> bool:
    """ "It" is a title in the middle of a sentence or in quotes; "it" may be either."""
    if text[start:end].lower() not in cues.PRONOUN_NAMES:
        return False
    before = text[:start].rstrip()
    opens_sentence = not before or before[-1] in ".!?"
    quoted = bool(before) and before[-1] in "\"“'‘《"
    noted = text[start].isupper() and re.match(r" ?\(|[,.]| (?:and|or) ", text[end:])
    return not (quoted or noted or (text[start].isupper() and not opens_sentence))


def _negated(rest: str, parts: list[Part]) -> tuple[list[Part], bool]:
    """A "not" governs the next part of its clause, and any that are listed with that one."""
    rest = cues.IDLE_NEGATION.sub(lambda match: " " * len(match[0]), rest)
    parts, loose = list(parts), False
    for negation in cues.NEGATION.finditer(rest):
        stop = cues.CLAUSE_END.search(rest, negation.end())
        clause = range(negation.end(), stop.start() if stop else len(rest))
        index = next((i for i, part in enumerate(parts) if part.start in clause), None)
        if index is None:
            loose = True
        else:
            parts[index] = replace(parts[index], negated=True)
    for index, part in enumerate(parts[1:], 1):
        joint = rest[parts[index - 1].end : part.start]
        listed = joint.strip() and cues.LIST_JOINT.fullmatch(joint) and isinstance(part, Mention)
        if listed and parts[index - 1].negated:
            parts[index] = replace(part, negated=True)
    return parts, loose


def _runs(flags: np.ndarray) -> Iterator[tuple[int, int]]:
    position = 0
    for flag, run in groupby(flags.tolist()):
        length = len(list(run))
        if flag:
            yield position, position + length
        position += length

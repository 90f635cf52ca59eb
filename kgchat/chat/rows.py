"""The check of a reply against a flattened table row: "Drink: Latte; Size: 240 ml; Price: £3".

A row has no grammar to keep, so its cells may come in any order. Instead, each value must be whole
and stand with its own column's name. The first cell is the key: it names what the row is about.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from kgchat.chat import lexicon
from kgchat.chat.alignment import Comparison
from kgchat.chat.terms import ITEM_WORDS, NOT, Term, terms_of

_CELL = re.compile(r"(?:\A|; )[^:;]+: ")
_SHIFTS = frozenset(("about", "from", "to", "by"))  # "from £5" is not "£5"
_HARMLESS = lexicon.ASIDES | {NOT, "get", "come", "go"}


@dataclass(frozen=True, eq=False)
class Cell:
    name: list[Term]
    value: list[Term]

    @property
    def is_flag(self) -> bool:
        return [term.stem for term in self.value] in (["yes"], [NOT])

    @property
    def stems(self) -> set[str]:
        return {term.stem for term in self.name}

    @property
    def kind(self) -> str:
        return next((term.kind for term in reversed(self.value) if term.is_number), "")


_Values = dict[Cell, Sequence[Term]]  # the reply's terms that give each cell's value


@lru_cache(maxsize=64)
def cells_of(text: str) -> list[Cell]:
    """No cells unless the text is a row."""
    names = list(_CELL.finditer(text))
    if len(names) < 2 or names[0].start():
        return []
    ends = [name.start() for name in names[1:]] + [len(text)]
    return [
        Cell(
            [term for term in terms_of(text) if name.start() <= term.start < name.end()],
            [term for term in terms_of(text) if name.end() <= term.start < end],
        )
        for name, end in zip(names, ends, strict=True)
    ]


def is_wordy(c: Comparison, cells: list[Cell]) -> bool:
    """Whether the reply draws on one value alone, which is long enough to be cut as prose is."""
    drawn = [cell for cell in cells[1:] if set(cell.name + cell.value).intersection(c.used)]
    return len(drawn) == 1 and len(drawn[0].value) > ITEM_WORDS and _in_span(c, drawn[0])


def row_fault(c: Comparison, cells: list[Cell]) -> str | None:
    key, values = cells[0], _find_values(c, cells)
    if key not in values and any(term.stem not in c.asked for term in key.value):
        return "lost subject"
    if lexicon.OBLIGATION.search(c.reply) and not lexicon.OBLIGATION.search(c.sentence):
        return "altered mood or tense"
    names = {stem for cell in cells[1:] for stem in cell.stems} | lexicon.LIGHT_VERBS
    if not any(term.stem in names or term.after & lexicon.AUXILIARIES for term in c.terms):
        return "no verb"
    given, after_negation = set(values), False
    for part in _parts(c.terms, values):
        own = {cell: value for cell, value in values.items() if value[0] in part}
        rest = [term for term in part if not any(term in value for value in own.values())]
        stems = {term.stem for term in rest}
        flags = [f for f in cells if f.is_flag and f.stems & stems and _is_named(f, stems)]
        stated = [cell for cell in (*own, *flags) if cell is not key]
        negations = sum(t.stem == NOT for t in rest) - sum(NOT in s.stems for s in (*own, *flags))
        denied = [flag for flag in flags if flag.value[0].stem == NOT]
        if negations != len(denied) or (denied and len(stated) > 1):
            return "altered negation"
        # "no lift and parking" denies both.
        if after_negation and not denied and not part[0].after & {"but", *lexicon.AUXILIARIES}:
            return "altered negation"
        after_negation = bool(denied) or (after_negation and not stated)
        if _has_stray_word(c, rest, stated, key) or _is_mixed(part, own, stated, key):
            return "mixed cells"
        if any(_lacks_name(c, cell, stems, cells) for cell in own):
            return "lost column"
        given.update(flags)
    wanted = [cell for cell in cells if _in_span(c, cell)]
    if len(wanted) > 1:  # a span over several cells does not say which one matters
        wanted = [] if given.intersection(wanted) - {key} else wanted
    wanted += [cell for cell in cells[1:] if cell.is_flag and cell.stems <= c.asked]
    return None if given.issuperset(wanted) and given - {key} else "missed span"


def _in_span(c: Comparison, cell: Cell) -> bool:
    return any(term in c.span for term in cell.name + cell.value)


def _find_values(c: Comparison, cells: list[Cell]) -> _Values:
    values: _Values = {}
    at = 0
    while at < len(c.terms):
        near = {term.stem for term in c.terms if term.clause == c.terms[at].clause}
        found = [cell for cell in cells if cell not in values and _gives(c.terms[at:], cell)]
        if found:  # of equal values, the one whose name stands near
            cell = max(found, key=lambda f: (len(f.value), len(f.stems & near), _in_span(c, f)))
            values[cell] = c.terms[at : at + len(cell.value)]
        at += len(cell.value) if found else 1
    return values


def _gives(terms: Sequence[Term], cell: Cell) -> bool:
    """Whether the terms begin with the cell's whole value."""
    value = cell.value
    pairs = list(zip(terms, value, strict=False))
    if cell.is_flag or not 0 < len(value) == len(pairs):
        return False
    if any((term.stem, term.signs) != (source.stem, source.signs) for term, source in pairs):
        return False
    is_range = False
    for term, source in pairs[1:]:
        said, known = (t.after - lexicon.ARTICLES - {"is", "are"} for t in (term, source))
        is_dash = bool(re.match(r" ?[-–]", source.gap))
        is_range = is_range or is_dash or "to" in known
        respelled = {"to"} if is_dash else {"and"} if re.match("[,;]", source.gap) else known
        if said not in (known, respelled) or ("," in term.gap and "," not in source.gap):
            return False
    added, lost = terms[0].after - value[0].after, value[0].after - terms[0].after
    is_point = cell.kind or any(_is_date(term) for term in value)
    shifts = _SHIFTS - {"from"} if is_range else _SHIFTS
    return not ((added & shifts and (is_point or lost)) or lost - lexicon.ARTICLES)


def _is_date(term: Term) -> bool:
    return term.word.lower().removesuffix("s") in lexicon.DATES


def _parts(terms: Sequence[Term], values: _Values) -> list[list[Term]]:
    """The reply's clauses. An "and" inside a value opens none."""
    inner = {term for value in values.values() for term in value[1:]}
    inner |= {value[0] for value in values.values() if value[0].word in lexicon.CONDITIONS}
    parts: list[list[Term]] = []
    for term in terms:
        goes_on = parts and (term in inner or term.clause == parts[-1][-1].clause)
        if not goes_on or (term not in inner and re.search(r"[.!] ", term.gap)):
            parts.append([])
        parts[-1].append(term)
    return parts


def _is_named(cell: Cell, stems: set[str]) -> bool:
    return cell.stems - lexicon.PLAIN_COLUMNS <= stems


def _has_stray_word(c: Comparison, rest: list[Term], stated: list[Cell], key: Cell) -> bool:
    """A piece of a value, the name of a cell that is not stated, or a verb that does not fit."""
    fitting = {*_HARMLESS, *key.stems, *(stem for cell in stated for stem in cell.stems)}
    fitting |= {term.stem for term in terms_of(c.title)} - {term.stem for term in c.evidence}
    for cell in stated:
        is_named = any(term.stem in cell.stems for term in rest)
        # "uses port 80", but a plan that has 40 GB or electricity does not use them.
        is_measure = cell.kind and not (cell.value[-1].is_number and not cell.value[-1].signs)
        is_advice = bool(rest) and rest[0].word.lower() == "use" and rest[0].gap in ("", ", ")
        if is_named and not cell.is_flag and (is_advice or not is_measure):
            fitting |= {"use", "take"}
        has_price = any(term.stem == "free" or term.signs.strip("%°-") for term in cell.value)
        if has_price and (is_named or cell.stems & lexicon.PRICE_COLUMNS):
            fitting.add("cost")
        has_time = any(term.stem in lexicon.TIME_UNITS for term in cell.value[-1:])
        if has_time and not has_price and (is_named or cell.stems & lexicon.TIME_COLUMNS):
            fitting |= {"take", "last"}
    return any(term.stem not in fitting for term in rest)


def _is_mixed(part: list[Term], own: _Values, stated: list[Cell], key: Cell) -> bool:
    """Whether a name stands with another cell's value, or the key and a value change roles."""
    owners = [
        next((cell for cell, value in own.items() if term in value), None)
        or next((cell for cell in (*stated, key) if term.stem in cell.stems), None)
        for term in part
    ]
    runs = [cell for cell, _ in groupby(cell for cell in owners if cell and cell is not key)]
    if len(runs) != len(set(runs)):
        return True
    for at, term in enumerate(part):
        if owners[at] is key and term not in own.get(key, ()):  # the key's column, as a noun
            is_beside_key = set(part[max(at - len(key.name), 0) : at + len(key.name) + 1])
            is_beside_key &= set(own.get(key, ()))
            unnamed = [cell for cell in stated if not cell.stems & {t.stem for t in part}]
            is_counted = at and part[at - 1].is_number
            if not is_beside_key and (is_counted or any(s.kind in ("", key.kind) for s in unnamed)):
                return True
    # Two names or two like numbers could swap: "Ann's deputy is Bob", "the deputy of Bob is Ann".
    for cell in stated if key in own else ():
        first, subject = own.get(cell, [None])[0], own[key][0]
        is_name = cell.value[0].word[0].isupper() and not _is_date(cell.value[0])
        if first and cell.kind == key.kind and (cell.kind or is_name):
            names = [t for t in part if t.stem in cell.stems]
            is_verb = any(t.word.lower() not in {n.word.lower() for n in cell.name} for t in names)
            later = max(first, subject, key=lambda term: term.start)
            is_owner = bool((later.after - cell.value[0].after) & {"of", "for", "to", "from"})
            if is_verb or (is_owner if later is first else not later.after & lexicon.TIES):
                return True
    return False


def _lacks_name(c: Comparison, cell: Cell, stems: set[str], cells: list[Cell]) -> bool:
    """A value may go without its column's name only if nothing else could be meant."""
    missing = cell.stems - stems
    if missing & lexicon.BOUNDS or any(t.is_hedge and t.stem in missing for t in cell.name):
        return True
    if cell is cells[0]:  # a bare number names nothing
        return bool(missing) and all(term.is_number for term in cell.value)
    others = [other for other in cells[1:] if other is not cell]
    is_rival_asked = any(other.stems and other.stems <= c.asked for other in others)
    if _in_span(c, cell) and not is_rival_asked:
        missing -= c.asked
    if missing == cell.stems and missing:  # only its unit says what the value is
        has_twin = cell.kind and any(
            o.kind == cell.kind and o.stems & lexicon.PLAIN_COLUMNS for o in others
        )
        is_bare = all(term.is_number and not term.signs for term in cell.value)
        if has_twin or is_bare or (is_rival_asked and _in_span(c, cell)):
            return True
    return bool(missing - lexicon.PLAIN_COLUMNS)

"""Cells that hold several values.

"Portland, Oregon" and "Action, War" look alike, so a whole column is judged at once, by its
header and by how its parts recur.
"""

import re
from collections.abc import Callable, Collection, Iterable

from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import is_code, is_number

_ANY_MARK = re.compile(r"[;；|、，,&/(]| (?:and|of|by) ")
_OUTSIDE_BRACKETS = r"(?![^()（）]{0,80}[)）])"
_MARK = re.compile(r"[;；|、]" + _OUTSIDE_BRACKETS)
_COMMA = re.compile(
    r"""
    (?! (?<=\d) ,\d )                                   # 1,200
    (?! (?<!\d{4}) (?<=\d) ,\s\d{4}\b )                 # March 3, 1990
    (?! (?<=\d(?:st|nd|rd|th)) ,\s\d{4}\b )
    (?! (?<=day) ,\s (?:\w+\s)? \d )                    # Monday, March 3
    [,，]
    (?! \s? (?:[JS]r|II|III|IV|Inc|Ltd|LLC|Co|Esq|Ph\.?D|M\.D|D\.?C|The) \.?\s? (?:$|[,;(]|and\s) )
    """
    + _OUTSIDE_BRACKETS,
    re.VERBOSE,
)
_AND = re.compile(r" (?:and|&) ")
_LEADING_AND = re.compile(r"^(?:and|&) ")
_SLASH = re.compile("/")
# "Ann Lee (voice)", "voices of Ann Lee"
_CREDIT = re.compile(r" \([^()]*\b[a-z-]+\)$|^\(?[A-Za-z]+ (?:of|by)\)?:? |^with ")
_STREET = re.compile(
    r"\d+\w? \w.* (?:St|Street|Rd|Road|Ave|Avenue|Lane|Way|Blvd|Drive)\b|.* \d{5}$"
)
_CLAUSE = re.compile(
    r"(?:but|which|who|with|so|then|or|not|is|it|if|though) |.*[。！？]|.*[a-z]{5}\.$"
)
# Whatever its column holds: cut from "No dogs, bikes or drones", "bikes" would say the opposite.
_PROSE = re.compile(
    r"""
    ^(?:[Nn]o|[Nn]ot|[Nn]ever|[Ww]ithout|[Aa]ll\ but)\ [a-z] (?!.*[,;]\ ?no)
    | \b(?:except|unless|excluding)\b
    | 。 | ，.*[、；] | [、；].*， | 、[^、]*等 | 除外 | ^除
    | 不(?:含|能|可|宜|得|适|支持) | 禁止 | 没有 | [位布产用]于 | 包括 | [含具拥设]有
    """,
    re.VERBOSE,
)
_HAN = re.compile(r"[\u3040-\u9fff]")


def split_column(column: str, cells: Collection[str]) -> dict[str, list[str]]:
    """The values of each cell that holds several."""
    topic = headers.topic(column)
    if topic in headers.PROSE or topic in ("address", "地址", "coordinate"):
        return {}
    if topic not in headers.ROLES:
        cells = [cell for cell in cells if not _PROSE.search(cell)]
    if not any(map(_ANY_MARK.search, cells)):
        return {}
    parts = {cell: [cell] for cell in cells}
    marked = [found for cell in cells if len(found := _cut(_MARK, cell)) > 1]
    if marked and _mostly(marked, _are_items):
        parts = {cell: _cut(_MARK, cell) for cell in cells}
    # Whoever joins with ";" does so to keep the commas, unless it is a slip in a long column.
    commas = sum("," in cell or "，" in cell for cell in cells)
    if 10 * len(marked) <= commas or any("、" in cell for cell in cells):
        comma = re.compile(",") if headers.spelled(column)[-1] == "ids" else _COMMA
        if _is_comma_list(column, [_cut(comma, cell) for cell in cells]):
            parts = _recut(parts, lambda part: _cut(comma, part))
    if topic in headers.ROLES:
        parts = _recut(parts, _people)
    if topic in headers.ROLES or topic in headers.CATEGORIES:
        known = {part.casefold() for found in parts.values() for part in found}
        parts = _recut(parts, lambda part: _known_parts(part, known, topic in headers.ROLES))
    return {
        cell: found
        for cell, found in parts.items()
        if found and found != [cell] and (topic in headers.ROLES or not any(map(_is_long, found)))
    }


def _cut(mark: re.Pattern[str], cell: str) -> list[str]:
    return [_LEADING_AND.sub("", part) for part in map(str.strip, mark.split(cell)) if part]


def _recut(parts: dict[str, list[str]], cut: Callable[[str], list[str]]) -> dict[str, list[str]]:
    return {cell: [new for old in found for new in cut(old)] for cell, found in parts.items()}


def _people(part: str) -> list[str]:
    """Two full names are two people; "Joel and Ethan Coen" cannot be cut."""
    names = _cut(_AND, part)
    return names if len(names) > 1 and all(map(_is_full_name, names)) else [part]


def _known_parts(part: str, known: Collection[str], is_person: bool) -> list[str]:
    """ "Comedy/Drama" is two values and "AC/DC" one: only the rest of the column can tell."""
    bare = _CREDIT.sub("", part) if is_person else part
    found = _cut(_SLASH, bare) if _is_full_name(bare) or bare == part else []
    return found if found and all(name.casefold() in known for name in found) else [part]


def _is_comma_list(column: str, cells: list[list[str]]) -> bool:
    joined = [parts for parts in cells if len(parts) > 1]
    if not joined or not _mostly(joined, _are_items):
        return False
    if any(_STREET.match(part) for parts in joined[:20] for part in parts):
        return False
    topic, plural = headers.topic(column), headers.is_plural(column)
    longest = max(map(len, joined))
    # An item of a list can stand anywhere in it. A state or a first name always comes last.
    leading = {parts[0].casefold() for parts in cells if parts}
    moving = sum(
        any(part.casefold() in leading and part != parts[0] for part in parts[1:])
        for parts in joined
    )
    recurs = 2 * moving >= len(joined)
    if not headers.PLACES.isdisjoint(headers.words(column)):
        return plural and (recurs or longest > (2 if topic in ("city", "town") else 3))
    full_names = _mostly(joined, lambda parts: all(map(_is_full_name, parts)))
    if topic in headers.ROLES:
        return full_names or recurs or longest > 2 or topic in ("cast", "starring")
    if plural or topic in headers.CATEGORIES or topic in headers.PEERS:
        return True
    if _mostly(joined, lambda parts: any(map(_HAN.search, parts))):
        # Chinese lists things with "、". Its comma joins clauses, which are longer than names.
        return recurs or _mostly(joined, lambda parts: all(len(part) < 4 for part in parts))
    tags = _mostly(joined, lambda parts: all(map(_is_tag, parts)))
    return recurs or full_names or tags or longest > 3


def _mostly(cells: Iterable[list[str]], test: Callable[[list[str]], bool]) -> bool:
    passed = [test(parts) for parts in cells]
    return sum(passed) >= 0.75 * len(passed)


def _are_items(parts: list[str]) -> bool:
    return all(
        not _is_long(part)
        and part.count(" ") < (5 if part[0].isupper() or is_code(part) else 4)
        and not _CLAUSE.match(part)
        for part in parts
    )


def _is_long(part: str) -> bool:
    return len(part) > (15 if _HAN.search(part) else 60)


def _is_full_name(part: str) -> bool:
    words = part.split()
    if len(words) == 1:
        return _HAN.search(part) is not None and len(part) > 1
    return len(words) > 1 and words[0][0].isupper() and words[-1][0].isupper()


def _is_tag(part: str) -> bool:
    return part.islower() and part.count(" ") < 2 and not is_number(part.split()[0])

"""Which columns of a table say what a record is: its id and its name."""

from collections.abc import Collection
from dataclasses import dataclass

from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import is_code, is_number

_LONGEST_NAME = 80


@dataclass
class Identity:
    id: str  # a column, or ""
    names: list[tuple[str, ...]]  # the first that a record fills; several columns are joined
    owner: str = ""  # in a table with no things of its own, the column that says whose row it is


def identify(
    columns: dict[str, list[str]], keys: list[str], table: str, topics: Collection[str]
) -> Identity:
    """`columns` holds the single values of each column, and `topics` those of all tables."""
    foreign = [
        column
        for column in filter(headers.is_reference, columns)
        if headers.topic(column) in topics and headers.topic(column) != headers.topic(table)
    ]
    id_column = _id_column(columns, table, foreign)
    rest = {column: values for column, values in columns.items() if column != id_column}
    if names := _name_columns(rest, table):
        return Identity(id_column, names)
    ids = columns.get(id_column, keys)
    if 2 * sum(not is_code(id) for id in ids) > len(ids):
        return Identity(id_column, [])  # as in {"France": {"capital": "Paris"}}
    if not ids and foreign and foreign[0] == next(iter(columns)):
        return Identity("", [], foreign[0])
    texts = [column for column, values in rest.items() if _could_name(column, values)]
    unique = [column for column in texts if _is_mostly_unique(rest[column])]
    unique.sort(key=lambda column: all(map(is_code, rest[column])))  # "Lamp" before "A-1"
    if unique or ids:
        return Identity(id_column, [(column,) for column in unique[:1]])
    if foreign:
        return Identity("", [], foreign[0])
    # A log that repeats its names, or figures by year.
    counted = [c for c in list(rest)[:1] if len(set(rest[c])) == len(rest[c]) > 1]
    return Identity("", [(column,) for column in (counted or texts)[:1]])


def _id_column(columns: dict[str, list[str]], table: str, foreign: list[str]) -> str:
    for column in columns:
        if headers.squeezed(column) in headers.IDS:
            return column
    for position, (column, values) in enumerate(columns.items()):
        if headers.is_reference(column) and not headers.is_plural(column):
            topic = headers.topic(column)
            if headers.words(column)[:-1] == headers.words(table):
                return column
            points_away = column in foreign or topic in headers.PEERS or topic in headers.ROLES
            if position == 0 and not points_away and len(set(values)) == len(values):
                return column
    return ""


def _name_columns(columns: dict[str, list[str]], table: str) -> list[tuple[str, ...]]:
    def called(names: Collection[str]) -> list[str]:
        return [column for column in columns if headers.squeezed(column) in names]

    first, last = called(headers.FIRST_NAMES), called(headers.LAST_NAMES)
    names: list[tuple[str, ...]] = [(column,) for column in called(headers.NAMES)]
    if first and last:
        names.append((first[0], *called(["middlename"]), last[0]))
    titles: list[tuple[str, ...]] = [(column,) for column in called(headers.TITLES)]
    if names:
        return names + titles
    # "Title" names a film beside "Studio Name", but is a job after "Employee Name".
    own = headers.words(table)[-1:]
    likely = [
        column
        for column, values in columns.items()
        if headers.is_name(column)
        or headers.words(column) == (*own, "name")
        or (headers.words(column) == own and _could_name(column, values))
        or (headers.is_name_like(column) and _is_mostly_unique(values))
    ] or [
        column  # "name_en", or {"name": {"common": ...}}
        for column, values in columns.items()
        if headers.is_name(headers.spelled(column)[0]) and _could_name(column, values)
    ]
    return [(column,) for column in likely[:1]] + titles


def _could_name(column: str, values: list[str]) -> bool:
    if headers.is_reference(column) or headers.topic(column) in headers.PROSE - {"question"}:
        return False
    texts = sum(len(value) <= _LONGEST_NAME and not is_number(value) for value in values)
    return 2 * texts > len(values)


def _is_mostly_unique(values: list[str]) -> bool:
    return len(set(values)) > 0.6 * len(values)

"""Tables as data frames and web services write them in JSON, turned into lists of records."""

from typing import Any

from kgchat.knowledge.kb import headers

_HOLDERS = ("fields", "properties", "attributes")  # of Airtable and Django, GeoJSON, and JSON:API


def as_records(content: Any) -> Any:
    """Content of any other shape is returned as it is."""
    if isinstance(content, dict):
        rows = content.get("data", content.get("rows"))
        return _under(content.get("columns"), rows) or _by_column(content) or content
    if not isinstance(content, list) or not content:
        return content
    return (_has_header(content) and _under(content[0], content[1:])) or [*map(_opened, content)]


def _has_header(rows: list[Any]) -> bool:
    """Unlike the triple ["p1", "name", "Ann"], and unlike one whose relation comes again."""
    first = rows[0]
    if not isinstance(first, list):
        return False
    if any(isinstance(row, list) and row[1:2] == first[1:2] for row in rows[1:]):
        return False
    cells = map(str, first[:1] if len(first) == 3 else first)
    return any(headers.is_name(cell) or headers.squeezed(cell) in headers.IDS for cell in cells)


def _under(header: object, rows: object) -> list[dict[str, Any]]:
    if not isinstance(header, list) or not isinstance(rows, list):
        return []
    are_names = all(isinstance(name, str) for name in header) and len({*header}) == len(header)
    if not are_names or not all(isinstance(row, list) and len(row) <= len(header) for row in rows):
        return []
    return [dict(zip(header, row, strict=False)) for row in rows]


def _by_column(content: dict[Any, Any]) -> list[dict[str, Any]]:
    """{"name": ["Up", "Her"], "year": [2009, 2013]}, or with row numbers for keys."""
    if len(content) < 2 or not any(headers.is_name_like(str(key)) for key in content):
        return []
    columns = [dict(enumerate(v)) if isinstance(v, list) else v for v in content.values()]
    if not all(isinstance(cells, dict) and cells.keys() == columns[0].keys() for cells in columns):
        return []
    if not all(str(row).isdigit() for row in columns[0]):
        return []
    if any(isinstance(cell, dict) for cells in columns for cell in cells.values()):
        return []  # tables of one length
    return _under(list(content), [[cells[row] for cells in columns] for row in columns[0]])


def _opened(record: Any) -> Any:
    """{"id": 7, "fields": {"name": "Up"}} is one record, not one inside another."""
    for holder in _HOLDERS if isinstance(record, dict) else ():
        inner = record.get(holder)
        if isinstance(inner, dict) and _has_name(inner) and not _has_name(record):
            return {key: value for key, value in record.items() if key != holder} | inner
    return record


def _has_name(record: dict[Any, Any]) -> bool:
    return any(headers.is_name(str(key)) for key in record)

"""What `kgchat inspect` prints. Users' text enters only through `literal`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from kgchat.knowledge.description import DocumentDescription, PoolDescription
from kgchat.knowledge.kb.description import Description, FileDescription
from kgchat.progress import literal, new_console

MAX_WIDTH = 110
SENTENCES_OF_ONE_FILE = 60
SENTENCES_OF_EACH_FILE = 8  # where there are several
SKIPPED_FILES = 5
MAX_VALUE_CHARS = 80
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def print_descriptions(pool: PoolDescription | None, kb: Description | None, whole: bool) -> None:
    console = new_console()
    for part in [*(_pool(pool, whole) if pool else ()), *(_kb(kb) if kb else ())]:
        with console.capture() as view:
            console.print(part, width=min(console.width, MAX_WIDTH))
        print("\n".join(line.rstrip() for line in view.get().splitlines()))


def _pool(pool: PoolDescription, whole: bool) -> Iterator[RenderableType]:
    most = SENTENCES_OF_EACH_FILE if len(pool.files) > 1 else SENTENCES_OF_ONE_FILE
    for file in pool.files:
        yield from _document(file, len(file.sentences) if whole else most)
    rows = []
    for reason, paths in pool.left_out.items():
        shown = paths if whole else paths[:SKIPPED_FILES]
        more = f" and {len(paths) - len(shown):,} more" * (len(shown) < len(paths))
        rows.append((reason, ", ".join(shown) + more))
    if rows:
        yield from (Text("Left out", "bold"), _grid(rows))


def _document(file: DocumentDescription, most: int) -> Iterator[RenderableType]:
    titles = {sentence.headings for sentence in file.sentences if sentence.headings}
    sizes = f"{_counted(len(file.sentences), 'sentence')}, {_counted(len(titles), 'title')}"
    yield _title(file.path, "documents", file.format, file.encoding, sizes)
    yield from (_indented(literal(note, "yellow")) for note in file.notes)
    shown = file.sentences[:most]
    width = max((len(sentence.source) for sentence in shown), default=0)
    for headings, sentences in groupby(shown, lambda sentence: sentence.headings):
        yield _indented(literal(" › ".join(headings) or "(no title)", "cyan"))
        yield _grid(((s.source.ljust(width), s.text) for s in sentences), indent=4)
    if rest := len(file.sentences) - len(shown):
        yield _indented(Text(f"and {rest:,} more; --all lists them", "dim"))
    yield Text()


def _kb(kb: Description) -> Iterator[RenderableType]:
    for file in kb.files:
        yield from _kb_file(file)
    yield Text()
    yield Text(f"Entities: {kb.entities:,}. Facts: {kb.facts:,}", "bold")
    columns = [("column", "facts", "holds", "example")]
    for relation in kb.relations:
        traits = [relation.kind, relation.unit, "lists" * relation.split, "links" * relation.links]
        holds = ", ".join(filter(None, traits))
        columns.append((relation.name, f"{relation.facts:,}", holds, _cut(relation.example)))
    yield _grid(columns, has_header=True)
    yield from (Text(), Text("Sample facts", "bold"))
    yield _grid([_cut(part) for part in fact] for fact in kb.sample_facts)
    if kb.dropped:
        yield from (Text(), Text("Dropped", "bold"))
        yield _grid((f"{count:,}", reason) for reason, count in kb.dropped.items())


def _kb_file(file: FileDescription) -> Iterator[RenderableType]:
    delimiter = f"separated by {_DELIMITERS[file.delimiter]}" if file.delimiter else ""
    yield _title(file.path, "KB", delimiter or file.format, file.encoding, file.shape)
    rows = [("skipped title", title) for title in file.title_rows]
    rows += [("sheets", ", ".join(file.sheets))] if file.sheets else []
    for table in file.tables:
        size = _counted(table.records, "nested record" if table.nested else "record")
        id, name = table.id_column or "its key or name", " + ".join(table.name_columns) or "its key"
        rows.append((table.name, f"{size}; id: {id}; name: {name}"))
    if rows:
        yield _grid(rows)


def _title(path: str, *traits: str) -> Text:
    return Text.assemble(literal(path, "bold"), "  ", (" · ".join(filter(None, traits)), "dim"))


def _grid(rows: Iterable[Sequence[str]], indent: int = 2, has_header: bool = False) -> Padding:
    """A header is dim, or else the first column."""
    grid = Table.grid(padding=(0, 2))
    for number, row in enumerate(rows):
        while len(grid.columns) < len(row):
            grid.add_column(overflow="fold", style="" if has_header or grid.columns else "dim")
        grid.add_row(*map(literal, row), style="dim" if has_header and not number else "")
    return _indented(grid, indent)


def _indented(part: RenderableType, indent: int = 2) -> Padding:
    return Padding(part, (0, 0, 0, indent), expand=False)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _cut(text: str) -> str:
    return text if len(text) <= MAX_VALUE_CHARS else text[: MAX_VALUE_CHARS - 1] + "…"

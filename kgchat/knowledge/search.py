"""An on-disk lexical index, which finds the part of a large collection that a turn should read.

Its entries are runs of a few sentences, named by a digest of their file. Opening it compares
digests, so only new and changed files are read, and a commit is atomic.
"""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, pairwise
from pathlib import Path

from filelock import FileLock
from tantivy import (
    Document,
    Filter,
    Index,
    Occur,
    Query,
    SchemaBuilder,
    TextAnalyzerBuilder,
    Tokenizer,
)

from kgchat.cache import damaged
from kgchat.knowledge.files import Reading
from kgchat.knowledge.pool import Pool, Sentence
from kgchat.knowledge.words import FUNCTION_WORDS, HAN
from kgchat.progress import with_bar

RUN_SENTENCES = 4
COPIES = 8  # hits fetched for each one wanted
MAX_QUERY_TERMS = 24  # the rarest of each text
_ALSO_NAMES = {"may", "will", "us", "am"}

_ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.regex(rf"{HAN.pattern}|\d+|[\p{{L}}--{HAN.pattern}]+"))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.custom_stopword([*sorted(FUNCTION_WORDS - _ALSO_NAMES), "s"]))
    .filter(Filter.stemmer("english"))
    .build()
)
_fields = SchemaBuilder()
_fields.add_text_field("words", tokenizer_name="words", index_option="freq")
for _name in ("file", "run", "listed"):
    _fields.add_text_field(_name, stored=True, tokenizer_name="raw", index_option="basic")
_fields.add_bytes_field("json", stored=True)
_SCHEMA = _fields.build()

Run = tuple[str, int]  # its file's digest, and its number in that file


class SearchIndex:
    def __init__(self, folder: Path, files: Mapping[str, Callable[[], Reading]]) -> None:
        """`files` holds, by digest, how to read each file that the index should hold."""
        self._folder = folder
        with FileLock(folder / "update.lock"):
            try:
                self._index = Index(_SCHEMA, str(folder))
                self._index.register_tokenizer("words", _ANALYZER)
                self._index.config_reader("manual")
                self._list()
                if self.sizes.keys() != files.keys():
                    self._update(files)
                    self._list()
            except ValueError as error:
                raise damaged(folder, error) from None

    def best(self, weights: Mapping[str, float], count: int) -> list[Run]:
        """By BM25 on these texts, each with its weight. Their words are never query syntax."""
        terms: dict[str, float] = defaultdict(float)
        for text, weight in weights.items():
            held = {t: self._searcher.doc_freq("words", t) for t in _ANALYZER.analyze(text)}
            for term in sorted(filter(held.get, held), key=held.__getitem__)[:MAX_QUERY_TERMS]:
                terms[term] += weight
        query = Query.boolean_query(
            [(Occur.Should, Query.boost_query(_term("words", t), w)) for t, w in terms.items()]
        )
        runs: dict[tuple[str, ...], Run] = {}  # by text, or copies would crowd out the rest
        for found in self._found(query, COPIES * count):
            (file, number), (headings, rows) = found["run"][0].split(), json.loads(found["json"][0])
            runs.setdefault((*headings, *(row[0] for row in rows)), (file, int(number)))
            if len(runs) == count:
                break
        return list(runs.values())

    def spread(self, count: int) -> list[Run]:
        """Runs at even steps through the whole collection."""
        files = sorted(self.sizes)
        starts = [0, *accumulate(self.sizes[file] for file in files)]
        places = [starts[-1] * step // count for step in range(count if starts[-1] else 0)]
        numbers = (bisect_right(starts, place) - 1 for place in places)
        return [
            (files[number], (place - starts[number]) // RUN_SENTENCES)
            for place, number in zip(places, numbers, strict=True)
        ]

    def pool(self, runs: list[Run]) -> Pool:
        """Those of the runs that exist, in order. Neighbours stay one passage."""
        pool: list[Sentence] = []
        wanted = set(runs)
        for file, number in sorted(wanted):
            follows = (file, number - 1) in wanted
            for found in self._found(_term("run", f"{file} {number}"), 1):
                headings, rows = json.loads(found["json"][0])
                for text, source, position in rows:
                    position = pool[-1].position + 1 if position and follows else 0
                    pool.append(Sentence(text, tuple(headings), source, position))
                    follows = True
        return tuple(pool)

    def whole(self, file: str) -> Pool:
        found = self._found(_term("file", file), self.sizes[file] + 1)
        return self.pool([(file, int(run.split()[1])) for entry in found for run in entry["run"]])

    def _list(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()
        files = self._found(_term("listed", "yes"), self._searcher.doc_freq("listed", "yes") + 1)
        listed = {found["file"][0]: json.loads(found["json"][0]) for found in files}
        self.sizes: dict[str, int] = {file: size for file, (size, _) in listed.items()}
        self.notes: dict[str, list[str]] = {file: notes for file, (_, notes) in listed.items()}

    def _found(self, query: Query, count: int) -> Iterator[Document]:
        try:
            for _, address in self._searcher.search(query, count, count=False).hits:
                yield self._searcher.doc(address)
        except ValueError as error:
            raise damaged(self._folder, error) from None

    def _update(self, files: Mapping[str, Callable[[], Reading]]) -> None:
        # One thread keeps up with the reading, and keeps ties in the same order every time.
        writer = self._index.writer(num_threads=1)
        for file in self.sizes.keys() - files.keys():
            writer.delete_documents_by_term("file", file)
        for file in with_bar([file for file in files if file not in self.sizes], "Indexing"):
            pool, notes, _ = files[file]()
            for number, run in enumerate(_runs(pool)):
                writer.add_document(_entry(file, number, run))
            listing = json.dumps([len(pool), notes]).encode()
            writer.add_document(Document(file=file, listed="yes", json=listing))
        writer.commit()
        writer.wait_merging_threads()


def _term(field: str, text: str) -> Query:
    return Query.term_query(_SCHEMA, field, text, "freq" if field == "words" else "basic")


def _runs(pool: Pool) -> Iterator[Pool]:
    starts = [n for n, sentence in enumerate(pool) if sentence.position % RUN_SENTENCES == 0]
    return (pool[start:end] for start, end in pairwise([*starts, len(pool)]))


def _entry(file: str, number: int, run: Pool) -> Document:
    rows = [(sentence.text, sentence.source, sentence.position) for sentence in run]
    return Document(
        words=" ".join([run[0].heading, *(sentence.text for sentence in run)]),
        file=file,
        run=f"{file} {number}",
        json=json.dumps([run[0].headings, rows]).encode(),
    )

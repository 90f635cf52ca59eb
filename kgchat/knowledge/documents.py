"""Users' documents, as the pool that each turn reads: all of them, or what a search finds."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from kgchat.cache import cached_folder, code_digest, digest, file_digest, unchanged
from kgchat.errors import KgchatError
from kgchat.knowledge.files import PoolFile, pool_files
from kgchat.knowledge.formats import format_of
from kgchat.knowledge.pool import Pool
from kgchat.progress import notice

if TYPE_CHECKING:
    from kgchat.knowledge.search import SearchIndex

MAX_WHOLE_SENTENCES = 5_000  # which take a few seconds to embed
MAX_WHOLE_BYTES = 600_000  # of text files, which hold about as many
MAX_NOTES = 5
RUNS_FOR_MESSAGE = 7
RUNS_IN_CONTEXT = 4
EARLIER_WEIGHT = 0.5
SAMPLED_RUNS = 12


class Documents:
    """A collection small enough that every sentence is embedded and scored."""

    def __init__(self, pool: Pool = (), names: Sequence[str] = ()) -> None:
        self.names = names
        self.sample = pool  # it stands for the collection where no message narrows it

    def __len__(self) -> int:
        return len(self.sample)

    def pool(self, asked: Sequence[str], replied: Sequence[str]) -> Pool:
        return self.sample


class SearchedDocuments(Documents):
    """A large collection. Only the sentences that a search finds are ever embedded."""

    def __init__(self, index: "SearchIndex", names: Sequence[str]) -> None:
        super().__init__(index.pool(index.spread(SAMPLED_RUNS)), names)
        self._index = index

    def __len__(self) -> int:
        return sum(self._index.sizes.values())

    def pool(self, asked: Sequence[str], replied: Sequence[str]) -> Pool:
        """For the user's messages and the replies, each latest first."""
        message, earlier = asked[:1], [*asked[1:3], *replied[:1]]
        runs = self._index.best(dict.fromkeys(message, 1), RUNS_FOR_MESSAGE)
        weights = dict.fromkeys(earlier, EARLIER_WEIGHT) | dict.fromkeys(message, 1)
        runs += self._index.best(weights, RUNS_IN_CONTEXT)
        # A follow-up may share no word with its answer, which lies near the last one.
        for file, number in self._index.best(dict.fromkeys(replied[:1], 1), 1):
            runs += [(file, number + step) for step in (-1, 0, 1)]
        return self._index.pool(runs) or self.sample  # small talk needs a pool too


def open_documents(paths: Iterable[Path]) -> Documents:
    """Says on stderr what was left out."""
    given = list(paths)
    if not given:
        return Documents()
    files, folders = pool_files(given)
    for folder, found in folders.items():
        if found.skipped:
            notice(f"Left out of {folder}: {found.summary()}.")
    if not _is_worth_storing(files):
        pools, notes, _ = zip(*(file.read() for file in files), strict=True)
        return Documents(tuple(chain(*pools)), _reported(files, map(len, pools), notes))
    index, keys = _index_of(files, given)
    names = _reported(files, (index.sizes[key] for key in keys), (index.notes[key] for key in keys))
    if sum(index.sizes.values()) > MAX_WHOLE_SENTENCES:
        return SearchedDocuments(index, names)
    return Documents(tuple(chain.from_iterable(map(index.whole, keys))), names)


def _is_worth_storing(files: Sequence[PoolFile]) -> bool:
    """A PDF or a Word file is slow to read, and its size says little about its text."""
    if not all(file.path.is_file() for file in files):
        return False  # a pipe can be read only once, so it cannot be hashed
    size = sum(file.path.stat().st_size for file in files)
    return size > MAX_WHOLE_BYTES or any(format_of(file.path).is_binary for file in files)


def _index_of(files: Sequence[PoolFile], given: Sequence[Path]) -> tuple["SearchIndex", list[str]]:
    """With each file's key in it."""
    from kgchat.knowledge.search import SearchIndex

    place = digest(sorted(os.path.realpath(os.path.expanduser(path)) for path in given))  # noqa: PTH111
    folder = cached_folder("documents", code_digest("knowledge/**/*.py"), lambda _: None, place)
    keys, readers = [], {}
    for file in files:
        # One that is over its limit is refused unread.
        fits = file.path.stat().st_size <= format_of(file.path).max_megabytes * 1_000_000
        digests = {file.path: file_digest(file.path)} if fits else {}
        keys.append(digest([file.name, *digests.values()]))
        readers[keys[-1]] = partial(unchanged, digests, file.read)
    return SearchIndex(folder, readers), keys


def _reported(
    files: Sequence[PoolFile], sizes: Iterable[int], notes: Iterable[list[str]]
) -> list[str]:
    """Prints the notes, and returns the names of the files that gave sentences."""
    every = list(chain.from_iterable(notes))
    for note in every[:MAX_NOTES]:
        notice(note)
    if len(every) > MAX_NOTES:
        notice(f"And {len(every) - MAX_NOTES:,} more, which `kgchat inspect` lists.")
    names = [file.name for file, size in zip(files, sizes, strict=True) if size]
    if not names:
        raise KgchatError("None of the documents could be read. Mend one, or give other files.")
    return names

"""Users' documents, as the pool that each turn reads: all of them, or what a search finds."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from kgchat.cache import cached_folder, code_digest, digest, file_digest, unchanged
from kgchat.knowledge.files import PoolFile, pool_files
from kgchat.knowledge.pool import Pool
from kgchat.progress import notice

MAX_WHOLE_BYTES = 600_000  # about 5,000 sentences, which take a few seconds to embed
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

    def __init__(self, files: Sequence[PoolFile], given: Sequence[Path]) -> None:
        from kgchat.knowledge.search import SearchIndex

        place = digest(sorted(str(path.expanduser().resolve()) for path in given))
        folder = cached_folder("documents", code_digest("knowledge/*.py"), lambda _: None, place)
        readers, names = {}, {}
        for file in files:
            contents = file_digest(file.path)
            key = digest([file.name, contents])
            readers[key], names[key] = (
                partial(unchanged, {file.path: contents}, file.read),
                file.name,
            )
        self._index = SearchIndex(folder, readers)
        if empty := [names[key] for key, size in self._index.sizes.items() if not size]:
            notice(f"No sentences were read from: {', '.join(sorted(empty))}")
        super().__init__(self._index.pool(self._index.spread(SAMPLED_RUNS)), [*names.values()])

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
    given = list(paths)
    files = pool_files(given)
    # A pipe can be read only once, so it cannot be hashed for an index.
    has_pipe = any(file.path.is_fifo() for file in files)
    size = sum(file.path.stat().st_size for file in files if file.path.is_file())
    if size > MAX_WHOLE_BYTES and not has_pipe:
        return SearchedDocuments(files, given)
    pool = tuple(sentence for file in files for sentence in file.read())
    return Documents(pool, [file.name for file in files])

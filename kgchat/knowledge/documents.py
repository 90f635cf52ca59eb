"""Users' documents, as the pool that each turn reads: all of them, or what a search finds."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kgchat.cache import cached_folder, code_digest, digest, file_digest
from kgchat.knowledge.files import PoolFile, pool_files
from kgchat.knowledge.pool import Pool

MAX_WHOLE_BYTES = 600_000  # about 5,000 sentences, which take a few seconds to embed
RUNS_FOR_MESSAGE = 7
RUNS_IN_CONTEXT = 4
EARLIER_WEIGHT = 0.5


class Documents:
    """A collection small enough that every sentence is embedded and scored."""

    def __init__(self, files: Sequence[PoolFile]) -> None:
        self.names = [file.name for file in files]
        self.whole: Pool = tuple(sentence for file in files for sentence in file.read())

    def __len__(self) -> int:
        return len(self.whole)

    def pool(self, asked: Sequence[str], replied: Sequence[str]) -> Pool:
        return self.whole


class SearchedDocuments(Documents):
    """A large collection. Only the sentences that a search finds are ever embedded."""

    def __init__(self, files: Sequence[PoolFile], given: Sequence[Path]) -> None:
        from kgchat.knowledge.search import SearchIndex

        super().__init__([])
        self.names = [file.name for file in files]
        places = sorted(str(path.expanduser().resolve()) for path in given)
        key = digest([*places, code_digest("knowledge/*.py")])
        readers = {digest([file.name, file_digest(file.path)]): file.read for file in files}
        self._index = SearchIndex(cached_folder("documents", key, lambda _: None), readers)
        self._opening = [(name, 0) for name in readers if self._index.sizes[name]][:1]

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
        return self._index.pool(runs or self._opening)  # small talk needs a pool too


def open_documents(paths: Iterable[Path]) -> Documents:
    given = list(paths)
    files = pool_files(given)
    size = sum(file.path.stat().st_size for file in files if file.path.is_file())
    return Documents(files) if size <= MAX_WHOLE_BYTES else SearchedDocuments(files, given)

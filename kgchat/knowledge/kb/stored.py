"""A large KB's graph in the cache, so that its files are parsed once."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from kgchat.cache import cached_folder, code_digest, damaged, digest, file_digest, unchanged
from kgchat.knowledge.kb.graph import Graph

MIN_STORED_BYTES = 100_000  # from about here, parsing takes longer than loading
_ARRAYS = ("subjects", "predicates", "objects")
_TEXTS = ("ids", "names", "tables", "relations", "nouns", "respelled", "dropped")


def stored_graph(files: Sequence[Path], read: Callable[[], Graph]) -> Graph:
    # A pipe can be read only once, so it cannot be hashed.
    if not all(map(Path.is_file, files)) or sum(f.stat().st_size for f in files) < MIN_STORED_BYTES:
        return read()
    place = digest(str(file.resolve()) for file in files)
    digests = {file: file_digest(file) for file in files}
    code = code_digest("knowledge/*.py", "knowledge/kb/*.py")
    key = digest([code, *(file.name for file in files), *digests.values()])
    return _load(cached_folder("kbs", key, lambda out: _save(unchanged(digests, read), out), place))


def _save(graph: Graph, folder: Path) -> None:
    arrays = {name: getattr(graph, name) for name in _ARRAYS}
    (folder / "facts.safetensors").write_bytes(save(arrays))
    texts = {name: getattr(graph, name) for name in _TEXTS}
    (folder / "texts.json").write_text(json.dumps(texts))


def _load(folder: Path) -> Graph:
    try:
        fields = json.loads((folder / "texts.json").read_bytes())
        fields |= load_file(folder / "facts.safetensors")
    except (OSError, ValueError, SafetensorError) as error:
        raise damaged(folder, error) from None
    fields["respelled"] = {int(fact): tuple(triple) for fact, triple in fields["respelled"].items()}
    fields["dropped"] = Counter(fields["dropped"])
    return Graph(**fields)

"""A large KB's graph in the cache, so that its files are parsed once."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from kgchat.cache import cached_folder, code_digest, digest, file_digest
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.graph import Graph

MIN_STORED_BYTES = 1_000_000
_ARRAYS = ("subjects", "predicates", "objects")
_TEXTS = ("ids", "names", "tables", "relations", "nouns", "respelled", "dropped")


def stored_graph(files: Sequence[Path], read: Callable[[], Graph]) -> Graph:
    if sum(file.stat().st_size for file in files if file.is_file()) < MIN_STORED_BYTES:
        return read()
    place = digest(str(file.resolve()) for file in files)
    code = code_digest("knowledge/*.py", "knowledge/kb/*.py")
    contents = digest([code, *(f"{file.name} {file_digest(file)}" for file in files)])
    folder = cached_folder("kbs", f"{place}-{contents}", lambda out: _save(read(), out))
    for outdated in set(folder.parent.glob(f"{place}-{'?' * len(contents)}")) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
    return _load(folder)


def _save(graph: Graph, folder: Path) -> None:
    save_file({name: getattr(graph, name) for name in _ARRAYS}, folder / "facts.safetensors")
    texts = {name: getattr(graph, name) for name in _TEXTS}
    (folder / "texts.json").write_text(json.dumps(texts))


def _load(folder: Path) -> Graph:
    try:
        fields = json.loads((folder / "texts.json").read_bytes())
        fields |= load_file(folder / "facts.safetensors")
    except (OSError, ValueError, SafetensorError):
        raise KgchatError(f"{folder} is damaged. Run `kgchat cache --clear`.") from None
    fields["respelled"] = {int(fact): tuple(triple) for fact, triple in fields["respelled"].items()}
    fields["dropped"] = Counter(fields["dropped"])
    return Graph(**fields)

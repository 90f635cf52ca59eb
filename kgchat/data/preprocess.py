"""From a known data set's official files to a folder in the dialogue format."""

import codecs
import gzip
import shutil
from collections import Counter
from collections.abc import Callable
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import ijson
import pooch
import yaml
from pydantic import ValidationError

from kgchat.data import wow
from kgchat.data.datasets import FORMAT, MANIFEST, DataSet
from kgchat.data.dialogue import Dialogue
from kgchat.data.sources import DAMAGED_ARCHIVE, download, is_address, members
from kgchat.errors import KgchatError, first_problem
from kgchat.paths import home
from kgchat.progress import notice


class KnownSet(NamedTuple):
    url: str
    sha256: str
    splits: dict[str, str]  # by file name
    convert: Callable[[Any, Counter[str]], Dialogue]


KNOWN = {"wow": KnownSet(wow.URL, wow.SHA256, wow.SPLITS, wow.convert)}


def open_data_set(name: str, source: str | None = None) -> DataSet:
    """A known name, preprocessed if need be, or a folder."""
    if name not in KNOWN:
        return DataSet.in_folder(Path(name), known=KNOWN)
    folder = home() / "datasets" / name
    if source or not (folder / MANIFEST).exists():
        return preprocess(name, source)
    data_set = DataSet.in_folder(folder)
    if not data_set.official:
        notice(
            f"{name} was made from {data_set.manifest['source']}, which was not checked as the "
            f"official archive; `kgchat preprocess {name}` fetches that."
        )
    return data_set


def preprocess(name: str, source: str | None = None, out: Path | None = None) -> DataSet:
    if name not in KNOWN:
        raise KgchatError(
            f"There is no reader for {name!r}. Known data sets: {', '.join(KNOWN)}. A folder in "
            "the dialogue format needs no preprocessing."
        )
    known, folder = KNOWN[name], out or home() / "datasets" / name
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise KgchatError(f"{folder} holds other files. Give --out a new or empty folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Written beside the folder and moved in at the end, so a failure leaves the old set whole.
    with TemporaryDirectory(dir=folder.parent, prefix=".") as temporary:
        scratch, source = Path(temporary), source or known.url
        if source == known.url:
            raw = download(source, known.sha256, home() / "downloads")
        else:
            raw = download(source, None, scratch) if is_address(source) else Path(source)
        if not raw.exists():
            raise KgchatError(f"{source} does not exist. Give --from an archive, folder or URL.")
        counts = _convert_splits(known, raw, source, scratch)
        official = raw.is_file() and pooch.file_hash(raw) == known.sha256
        manifest = {"format": FORMAT, "source": source, "official": official, "counts": counts}
        (scratch / MANIFEST).write_text(yaml.safe_dump(manifest, sort_keys=False), encoding="utf-8")
        folder.mkdir(exist_ok=True)
        for file in [*(f"{split}.jsonl.gz" for split in counts), MANIFEST]:
            shutil.move(scratch / file, folder / file)
    return DataSet(name, folder)


def _convert_splits(known: KnownSet, raw: Path, source: str, out: Path) -> dict[str, Any]:
    counts = {}
    try:
        for file, stream in members(raw, known.splits):
            split = known.splits[file]
            counts[split] = _convert(known, stream, f"{file} in {source}", out, split)
            notice(f"{split}: " + ", ".join(f"{n:,} {what}" for what, n in counts[split].items()))
    except (*DAMAGED_ARCHIVE, gzip.BadGzipFile):
        raise KgchatError(
            f"{source} is not a whole tar or zip archive. Download it again, or give a folder."
        ) from None
    if missing := [file for file, split in known.splits.items() if split not in counts]:
        raise KgchatError(f"{source} lacks {', '.join(missing)}. Give all the official files.")
    return counts


def _convert(
    known: KnownSet, stream: IO[bytes], name: str, out: Path, split: str
) -> dict[str, int]:
    counts = Counter(dialogues=0)
    buffered: Any = BufferedReader(stream)
    if buffered.peek(3).startswith(codecs.BOM_UTF8):
        buffered.read(3)
    try:
        with gzip.open(out / f"{split}.jsonl.gz", "wt", encoding="utf-8", compresslevel=1) as lines:
            for record in ijson.items(buffered, "item"):
                dialogue = known.convert(record, counts)
                counts["dialogues"] += 1
                dialogue.id = f"{split}-{counts['dialogues']}"
                print(dialogue.model_dump_json(exclude_defaults=True), file=lines)
    except (ijson.JSONError, ValidationError) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else "not UTF-8 JSON"
        raise KgchatError(
            f"{name} is malformed at dialogue {counts['dialogues'] + 1} ({cause}). "
            "Use the official file."
        ) from None
    if not counts["dialogues"]:
        raise KgchatError(f"{name} holds no list of dialogues. Use the official file.")
    return dict(counts)

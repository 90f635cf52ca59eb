"""From a known data set's official files to a folder in the dialogue format."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import yaml
from pydantic import ValidationError

from kgchat.data import kdconv, metaqa, nkd, redial, wow
from kgchat.data.datasets import FORMAT, MANIFEST, DataSet
from kgchat.data.reader import KnownSet, Output
from kgchat.data.sources import download, is_address, open_files
from kgchat.errors import KgchatError, first_problem
from kgchat.paths import home
from kgchat.progress import notice

KNOWN = {
    "wow": wow.KNOWN_SET,
    "nkd": nkd.KNOWN_SET,
    "kdconv": kdconv.KNOWN_SET,
    "redial": redial.KNOWN_SET,
    "metaqa": metaqa.KNOWN_SET,
}


def open_data_set(name: str, source: str | None = None) -> DataSet:
    """A known name, preprocessed if need be, or a folder."""
    if name not in KNOWN:
        return DataSet.in_folder(Path(name), known=KNOWN)
    folder = home() / "datasets" / name
    if source or not (folder / MANIFEST).exists():
        return preprocess(name, source)
    data_set = DataSet.in_folder(folder)
    if not data_set.official:
        fix = f"`kgchat preprocess {name}` fetches that"
        notice(
            f"{name} was made from {data_set.manifest['source']}, which was not checked as the "
            f"official archive; {fix if KNOWN[name].url else 'no checksum is known for that'}."
        )
    return data_set


def preprocess(name: str, source: str | None = None, out: Path | None = None) -> DataSet:
    if name not in KNOWN:
        raise KgchatError(
            f"There is no reader for {name!r}. Known data sets: {', '.join(KNOWN)}. A folder in "
            "the dialogue format needs no preprocessing."
        )
    known, folder = KNOWN[name], out or home() / "datasets" / name
    source = source or known.url
    if not source:
        raise KgchatError(
            f"{name} is a manual download. Get it from {known.page}, and pass the archive or "
            f"folder that holds {', '.join(known.files)} with --from PATH."
        )
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise KgchatError(f"{folder} holds other files. Give --out a new or empty folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Written beside the folder and moved in at the end, so a failure leaves the old set whole.
    with TemporaryDirectory(dir=folder.parent, prefix=".") as temporary:
        scratch = Path(temporary)
        if source == known.url:
            raw = download(source, known.sha256, home() / "downloads")
        else:
            raw = download(source, None, scratch) if is_address(source) else Path(source)
        if not raw.exists():
            raise KgchatError(f"{source} does not exist. Give --from an archive, folder or URL.")
        output = _convert(known, raw, source, scratch)
        manifest = {
            "format": FORMAT,
            "source": source,
            "official": raw.is_file() and pooch.file_hash(raw) == known.sha256,
            "files": output.written,
            "counts": {part: dict(counts) for part, counts in output.counts.items()},
        }
        (scratch / MANIFEST).write_text(yaml.safe_dump(manifest, sort_keys=False), encoding="utf-8")
        _move_in([*output.written, MANIFEST], scratch, DataSet(name, folder))
    return DataSet(name, folder)


def _convert(known: KnownSet, raw: Path, source: str, scratch: Path) -> Output:
    output = Output(scratch)
    with open_files(raw, source, [*known.files, *known.optional], known.ignored) as files:
        if missing := [file for file in known.files if file not in files]:
            part = f" of {known.part}" if known.part else ""
            raise KgchatError(
                f"{source} lacks {', '.join(missing)}. Give all the official files{part}."
            )
        try:
            known.read(files, output)
        except ValidationError as error:
            raise KgchatError(
                f"{source} holds a dialogue that cannot be kept ({first_problem(error)}). "
                "Use the official files."
            ) from None
    return output


def _move_in(files: list[str], scratch: Path, old: DataSet) -> None:
    """What an earlier run wrote goes, lest its KB or splits pass for the new set's."""
    stale: list[str] = []
    with suppress(KgchatError):  # a damaged manifest is one reason to preprocess again
        stale = old.manifest.get("files") or []
    old.folder.mkdir(exist_ok=True)
    for file in files:
        shutil.move(scratch / file, old.folder / file)
    for path in old.folder.iterdir():
        if path.name in stale and path.name not in files:
            path.unlink()

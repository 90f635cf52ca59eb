"""From a known data set's official files to a folder in the dialogue format."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import yaml
from pydantic import ValidationError

from kgchat.data import holle, kdconv, metaqa, nkd, redial, wow
from kgchat.data.counts import differences
from kgchat.data.datasets import FORMAT, MANIFEST, DataSet
from kgchat.data.download import downloaded, is_address, sha256_of
from kgchat.data.reader import KnownSet, Output
from kgchat.data.sources import open_files
from kgchat.data.storage import locked, recover, replacing_set
from kgchat.errors import KgchatError, first_problem
from kgchat.paths import home
from kgchat.progress import notice

KNOWN = {
    "wow": wow.KNOWN_SET,
    "holle": holle.KNOWN_SET,
    "nkd": nkd.KNOWN_SET,
    "kdconv": kdconv.KNOWN_SET,
    "redial": redial.KNOWN_SET,
    "metaqa": metaqa.KNOWN_SET,
}
CHECKS = {
    "checksum": "the archive has the known SHA-256",
    "counts": "its counts are the published ones, though no checksum vouches for its text",
}


def open_data_set(name: str, source: str | None = None) -> DataSet:
    """A known name, preprocessed if need be, or a folder."""
    folder = home() / "datasets" / name if name in KNOWN else Path(name)
    recover(folder)
    if name not in KNOWN:
        return DataSet.in_folder(folder, known=KNOWN)
    if source:
        return preprocess(name, source)
    if not (folder / MANIFEST).exists():
        with locked(folder, str(folder)):
            if not (folder / MANIFEST).exists():  # or it was made while this process waited
                return _write(name, _source_of(name, None), folder)
    data_set = DataSet.in_folder(folder)
    if not data_set.official:
        _print_standing(data_set, name)
    return data_set


def check_source(names: Sequence[str], source: str | None) -> None:
    if source and sum(name in KNOWN for name in names) != 1:
        raise KgchatError(f"--from goes with one known data set ({', '.join(KNOWN)}). Name it.")


def preprocess(name: str, source: str | None = None, out: Path | None = None) -> DataSet:
    if name not in KNOWN:
        raise KgchatError(
            f"There is no reader for {name!r}. Known data sets: {', '.join(KNOWN)}. A folder in "
            "the dialogue format needs no preprocessing."
        )
    source, folder = _source_of(name, source), out or home() / "datasets" / name
    with locked(folder, str(folder)):
        return _write(name, source, folder)


def _source_of(name: str, given: str | None) -> str:
    known = KNOWN[name]
    source = given or known.url
    if not source:
        optional = f" (and, if you have them, {', '.join(known.optional)})" * bool(known.optional)
        raise KgchatError(
            f"{name} is a manual download. Get {known.part or 'it'} from {known.page}, and pass "
            f"the archive or folder that holds {', '.join(known.files)}{optional} with --from PATH."
        )
    if not is_address(source) and not Path(source).exists():
        raise KgchatError(f"{source} does not exist. Give --from an archive, folder or URL.")
    return source


def _write(name: str, source: str, folder: Path) -> DataSet:
    known = KNOWN[name]
    sha256 = known.sha256 if source == known.url else None
    fetched = downloaded(source, sha256) if is_address(source) else nullcontext(Path(source))
    with replacing_set(folder) as scratch, fetched as raw:
        output = _convert(known, raw, source, scratch)
        manifest = {
            "format": FORMAT,
            "name": name,
            "source": source,
            **_standing(known, raw, output),
            **output.summary(),
        }
        (scratch / MANIFEST).write_text(yaml.safe_dump(manifest, sort_keys=False), encoding="utf-8")
    data_set = DataSet(name, folder)
    _print_standing(data_set, name)
    return data_set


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


def _standing(known: KnownSet, raw: Path, output: Output) -> dict[str, object]:
    """Whether the set is official, and by which check or why not."""
    doubts = []
    if known.sha256:
        if raw.is_file() and sha256_of(raw) == known.sha256:
            return {"official": True, "check": "checksum"}
        doubts.append("it is not the archive with the known checksum")
    if known.published:
        difference = next(differences(output.splits, known.published), None)
        if not difference:
            return {"official": True, "check": "counts"}
        doubts.append(difference)
    why = ", and ".join(doubts) or "no checksum or counts are known to check it against"
    return {"official": False, "why_not": why}


def _print_standing(data_set: DataSet, name: str) -> None:
    manifest = data_set.manifest
    if data_set.official:
        notice(f"{name} is official: {CHECKS[manifest['check']]}.")
        return
    why = manifest.get("why_not", "it was not checked as the official archive")
    fix = f" `kgchat preprocess {name}` fetches the official set." if KNOWN[name].url else ""
    notice(f"{name}, made from {manifest['source']}, is not official: {why}.{fix}")

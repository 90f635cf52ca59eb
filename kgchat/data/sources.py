"""A data set's raw files, wherever they are: at an address, in an archive or in a folder."""

import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

import pooch

from kgchat.errors import KgchatError
from kgchat.progress import notice, stderr

TIMEOUT_SECONDS = 30
DAMAGED_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


def is_address(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def download(url: str, sha256: str | None, folder: Path) -> Path:
    notice(f"Fetching {url}")
    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(progressbar=stderr.is_terminal, timeout=TIMEOUT_SECONDS)
    by_hand = "Download the archive another way and pass it with --from FILE."
    try:
        return Path(pooch.retrieve(url, sha256, path=folder, downloader=downloader))
    except OSError as error:
        response = getattr(error, "response", None)
        cause = f"HTTP {response.status_code}" if response is not None else type(error).__name__
        raise KgchatError(f"Cannot download {url} ({error.strerror or cause}). {by_hand}") from None
    except ValueError:
        raise KgchatError(f"The download of {url} has the wrong checksum. {by_hand}") from None


def members(source: Path, names: Collection[str]) -> Iterator[tuple[str, IO[bytes]]]:
    """Open each file with one of these names, at any depth. Nothing is unpacked to disk."""
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.name in names:
                with path.open("rb") as file:
                    yield path.name, file
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as zipped:
            for inner in zipped.namelist():
                if (name := PurePosixPath(inner).name) in names:
                    yield name, zipped.open(inner)
    else:
        with tarfile.open(source) as tar:
            for member in tar:
                name = PurePosixPath(member.name).name
                if name in names and (stream := tar.extractfile(member)):
                    yield name, stream

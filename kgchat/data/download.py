"""Downloads that go on where they stopped, and are checked before they are used."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from ssl import SSLError
from string import punctuation
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import Request, urlopen

from rich.progress import DownloadColumn, Progress

from kgchat.data.storage import locked, room_in
from kgchat.errors import KgchatError
from kgchat.paths import home
from kgchat.progress import notice, stderr

ATTEMPTS = 5
TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 20
_BY_HAND = "download the archive another way and pass it with --from FILE"
_BROKEN = (URLError, HTTPException, ConnectionError, TimeoutError, SSLError, ValueError)


def is_address(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def downloaded(url: str, sha256: str | None) -> Iterator[Path]:
    """The file at `url`. It is kept for next time only if a checksum can show it unchanged."""
    key = hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()
    name = url.partition("?")[0].rpartition("/")[2][:50]
    file = home() / "downloads" / f"{key}-{name}"
    with locked(file, f"the download of {url}"):
        if not (sha256 and file.exists() and sha256_of(file) == sha256):
            file.unlink(missing_ok=True)
            notice(f"Fetching {url}")
            with room_in(file.parent):
                file.parent.mkdir(exist_ok=True)
                _Download(url, sha256, file).finish()
        try:
            yield file
        finally:
            if not sha256:
                file.unlink()


class _Download:
    def __init__(self, url: str, sha256: str | None, file: Path) -> None:
        self.url, self.sha256, self.file = url, sha256, file
        self.part = file.with_name(f"{file.name}.part")
        self.version = file.with_name(f"{file.name}.version")  # the part's ETag or date

    @property
    def size(self) -> int:
        return self.part.stat().st_size if self.part.exists() else 0

    def finish(self) -> None:
        resumed = self.size > 0
        self._fetch()
        self.version.unlink(missing_ok=True)
        if not self.sha256 or sha256_of(self.part) == self.sha256:
            self.part.replace(self.file)
            return
        self.part.unlink()
        if not resumed:
            raise KgchatError(
                f"The download of {self.url} has the wrong checksum, and was deleted. "
                f"Try again, or {_BY_HAND}."
            )
        self.finish()  # the fault may have been in the earlier part

    def _fetch(self) -> None:
        """A broken connection is tried again for as long as each try gets further."""
        for attempt in range(1, ATTEMPTS + 1):
            before = self.size
            try:
                self._request()
                return
            except _BROKEN as error:
                if attempt == ATTEMPTS or self.size <= before:
                    start = self._start()
                    again = f"Run again to go on from byte {start:,}" if start else "Try again"
                    raise KgchatError(
                        f"Cannot download {self.url} ({_cause(error)}). {again}, or {_BY_HAND}."
                    ) from None

    def _start(self) -> int:
        """With no checksum or version, the rest of a newer file could join the part unnoticed."""
        return self.size if self.sha256 or self.version.exists() else 0

    def _request(self) -> None:
        start, headers = self._start(), {"User-Agent": "kgchat"}
        if start:
            headers["Range"] = f"bytes={start}-"
            if self.version.exists():
                headers["If-Range"] = self.version.read_text("utf-8")
        request = Request(quote(self.url, safe=punctuation), headers=headers)
        try:
            response = urlopen(request, timeout=TIMEOUT_SECONDS)
        except HTTPError as error:
            if not start or error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise
            if error.headers["Content-Range"] != f"bytes */{start}":  # else the part is all of it
                self.part.unlink()
                self._request()
            return
        with response:
            self._receive(response, start)

    def _receive(self, response: HTTPResponse, start: int) -> None:
        headers, total = response.headers, response.length
        if response.status == HTTPStatus.PARTIAL_CONTENT:
            sent = re.fullmatch(rf"bytes {start}-\d+/(\d+)", headers.get("Content-Range", ""))
            if not sent:
                self.part.unlink(missing_ok=True)
                raise HTTPException("the server sent the wrong range")
            total = int(sent[1])
        else:  # the whole file: it has changed, or the server ignores ranges
            start, tag = 0, headers.get("ETag", "")
            self.part.write_bytes(b"")
            self.version.unlink(missing_ok=True)
            if version := tag if tag.startswith('"') else headers["Last-Modified"]:  # no weak tags
                self.version.write_text(version, "utf-8")
        columns = (*Progress.get_default_columns(), DownloadColumn())
        bar = Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal)
        with self.part.open("ab") as stream, bar:
            task = bar.add_task("Downloading", total=total, completed=start)
            while chunk := response.read1(CHUNK_BYTES):
                bar.advance(task, stream.write(chunk))
                stream.flush()
        if total and self.size < total:
            raise IncompleteRead(b"")


def _cause(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"HTTP {error.code}"
    if isinstance(error, IncompleteRead):
        return "the connection broke"
    reason = error.reason if isinstance(error, URLError) else error
    return getattr(reason, "strerror", None) or str(reason)

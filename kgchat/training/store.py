"""Sequences that live on disk, so that training's memory does not grow with its data.

Records are MessagePack, read back by their class's type annotations. Their file has no name, so
nothing is left of it however the process ends.
"""

import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, overload

import numpy as np
from msgspec import msgpack
from pydantic import BaseModel

from kgchat.paths import home

Item = TypeVar("Item")
Result = TypeVar("Result")

_run_folder: ContextVar[Path | None] = ContextVar("run_folder", default=None)


@contextmanager
def scratch_in(folder: Path) -> Iterator[None]:
    token = _run_folder.set(folder)
    try:
        yield
    finally:
        _run_folder.reset(token)


def scratch_folder() -> Path:
    """The run's folder, else kgchat's home: the system's temporary folder is often in memory."""
    folder = _run_folder.get() or home()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@dataclass(frozen=True, eq=False)
class Store(Sequence[Item]):
    read: Callable[[int], Item]
    numbers: np.ndarray  # the records that it holds, in its order

    @staticmethod
    def of(items: Iterable[Result]) -> "Store[Result]":
        """Write NamedTuples, dataclasses or pydantic models, all of one class.

        Their fields may be arrays, plain values, containers, or more such classes.
        """
        spool = _Spool(items)
        return Store(spool.read, np.arange(len(spool.offsets) - 1))

    def take(self, indexes: Sequence[int] | np.ndarray) -> "Store[Item]":
        """These items, in this order. Nothing is copied."""
        return Store(self.read, self.numbers[np.asarray(indexes, dtype=int)])

    def map(self, convert: Callable[[Item], Result]) -> "Store[Result]":
        """Each item is converted whenever it is read, so the result need not be storable."""
        return Store(lambda number: convert(self.read(number)), self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Item]:
        return map(self.read, self.numbers)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> "Store[Item]": ...
    def __getitem__(self, index: int | slice) -> "Item | Store[Item]":
        if isinstance(index, slice):
            return Store(self.read, self.numbers[index])
        return self.read(self.numbers[index])


class _Spool:
    """Read with plain reads: the pages of a mapped file would count as the process's memory."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._file = TemporaryFile(dir=scratch_folder())  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self.offsets = array("q", [0])
        encoder, shape = msgpack.Encoder(enc_hook=_encoded), Any
        for item in items:
            shape = type(item)
            self.offsets.append(self.offsets[-1] + self._file.write(encoder.encode(item)))
        self._file.flush()
        self._decoder = msgpack.Decoder(shape, dec_hook=_decoded)

    def read(self, number: int) -> Any:
        start, end = self.offsets[number : number + 2]
        self._file.seek(start)
        return self._decoder.decode(self._file.read(end - start))


def _encoded(value: np.ndarray | np.generic | BaseModel) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, np.generic):
        return value.item()
    return value.model_dump_json(exclude_unset=True)


def _decoded(shape: type, stored: Any) -> Any:
    if issubclass(shape, BaseModel):
        return shape.model_validate_json(stored)
    dtype, sizes, data = stored
    return np.frombuffer(data, dtype).reshape(sizes).copy()

"""Where kgchat keeps things."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

PACKAGE = Path(__file__).parent
# A wheel holds `kb/` and `checkpoints/` inside the package; a clone has them beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
SHIPPED_COLV = BUNDLED / "checkpoints" / "colv"
SHIPPED_NKD = {language: BUNDLED / "checkpoints" / f"nkd-{language}" for language in ("en", "zh")}
SAMPLE_KB = BUNDLED / "kb" / "movies.json"


def home() -> Path:
    """Downloads, preprocessed data sets and the record of the last training run."""
    return Path(os.environ.get("KGCHAT_HOME") or user_data_path("kgchat"))


def cache() -> Path:
    """Exported graphs and indexes: all that can be made again."""
    return Path(os.environ.get("KGCHAT_CACHE") or user_cache_path("kgchat"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once it is whole, and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)

"""Pretrained backbones: fetched from Hugging Face once, then read from its cache alone."""

from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE
from tokenizers import Tokenizer

from kgchat.errors import KgchatError
from kgchat.progress import notice

MODEL_FILES, TOKENIZER_FILES = ["config.json", "model.safetensors"], ["tokenizer.json"]
FILES = [*MODEL_FILES, *TOKENIZER_FILES]  # no pickles, no code


def backbone_folder(name: str, needed: list[str] = MODEL_FILES) -> Path:
    folder = Path(name) if Path(name).is_dir() else _in_cache(name, needed) or _download(name)
    if missing := _missing(folder, needed):
        raise KgchatError(f"The backbone {name} has no {missing[0]}. Choose one that does.")
    return folder


def backbone_stamp(name: str) -> str:
    """It changes when the backbone's files do."""
    files = [(backbone_folder(name, FILES) / file).resolve() for file in FILES]
    return " ".join(f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)


def load_tokenizer(name: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(backbone_folder(name, TOKENIZER_FILES) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "</s>" in a user's text is text
    return tokenizer


def _missing(folder: Path, needed: list[str]) -> list[str]:
    return [file for file in needed if not (folder / file).is_file()]


def _in_cache(name: str, needed: list[str]) -> Path | None:
    """By the cache's documented layout: the hub's own look-up imports its HTTP client first."""
    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    main = repository / "refs" / "main"
    folder = repository / "snapshots" / main.read_text() if main.is_file() else None
    return folder if folder and not _missing(folder, needed) else None


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    notice(f"Downloading {name} from Hugging Face (first use only)")
    try:
        return Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the disk's
        raise KgchatError(
            f"Cannot download the backbone {name} ({type(error).__name__}). Check the name and "
            "your connection to Hugging Face; after one download kgchat works offline."
        ) from error

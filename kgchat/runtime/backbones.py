"""Pretrained backbones: fetched from Hugging Face once, then read from its cache alone."""

from pathlib import Path

from huggingface_hub import snapshot_download, try_to_load_from_cache
from tokenizers import Tokenizer

from kgchat.errors import KgchatError
from kgchat.progress import notice

FILES = ["config.json", "model.safetensors", "tokenizer.json"]  # no pickles, no code


def backbone_folder(name: str) -> Path:
    folder = Path(name) if Path(name).is_dir() else _from_hub(name)
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise KgchatError(f"The backbone {name} has no {missing[0]}. Choose one that does.")
    return folder


def load_tokenizer(name: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(backbone_folder(name) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "</s>" in a user's text is text
    return tokenizer


def _from_hub(name: str) -> Path:
    try:
        cached = [try_to_load_from_cache(name, file) for file in FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        notice(f"Downloading {name} from Hugging Face (first use only)")
        return Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the disk's
        raise KgchatError(
            f"Cannot download the backbone {name} ({type(error).__name__}). Check the name and "
            "your connection to Hugging Face; after one download kgchat works offline."
        ) from error

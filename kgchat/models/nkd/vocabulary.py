"""The decoder's SentencePiece vocabulary. Items and slots are single tokens, at fixed numbers."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from kgchat.errors import KgchatError
from kgchat.models.nkd.statement import MAX_ITEMS, SLOTS
from kgchat.paths import replacing

FILE = "vocabulary.model"
START_TOKEN, END_TOKEN = 1, 2
UNTRAINED_SIZE = 400
FIRST_ITEM = 3
FIRST_WORD = FIRST_ITEM + MAX_ITEMS


class Vocabulary:
    def __init__(self, model: bytes) -> None:
        self._model = model
        self._pieces = SentencePieceProcessor(model_proto=model)

    @classmethod
    def fit(cls, templates: Iterable[str], size: int) -> Self:
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=iter([*templates, "OK."]),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=0.995 if size < 2000 else 0.9995,
            byte_fallback=True,
            user_defined_symbols=[f"<{name}>" for name in (*range(MAX_ITEMS), *SLOTS)],
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    @property
    def is_trained(self) -> bool:
        return self._model != self.fit([], UNTRAINED_SIZE)._model

    def encode(self, template: str) -> list[int]:
        return [*self._pieces.encode(template), END_TOKEN]

    def decode(self, tokens: list[int]) -> str:
        """Rows of the output layer that no piece uses decode as nothing."""
        return str(self._pieces.decode([token for token in tokens if token < len(self._pieces)]))

    def save(self, folder: Path) -> None:
        with replacing(folder / FILE) as scratch:
            scratch.write_bytes(self._model)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Until its decoder is trained, a checkpoint has none."""
        if not (folder / FILE).exists():
            return cls.fit([], UNTRAINED_SIZE)
        try:
            return cls((folder / FILE).read_bytes())
        except RuntimeError:
            raise KgchatError(f"{folder / FILE} is damaged. Restore it or train again.") from None

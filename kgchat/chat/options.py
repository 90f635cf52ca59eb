"""What the user can choose about a turn."""

import zlib
from dataclasses import dataclass

import numpy as np

from kgchat.errors import KgchatError

MAX_SAMPLES = 20


@dataclass(frozen=True)
class TurnOptions:
    samples: int = 3
    top: int = 3
    seed: int | None = None
    diverse: bool = False
    checked: bool = True  # off only to measure the decoder itself

    def __post_init__(self) -> None:
        if not 0 <= self.samples <= MAX_SAMPLES:
            raise KgchatError(f"samples is {self.samples}. Give from 0 to {MAX_SAMPLES}.")
        if self.top < 1:
            raise KgchatError(f"top is {self.top}. Give 1 or more.")
        if (self.seed or 0) < 0:
            raise KgchatError(f"seed is {self.seed}. Give 0 or more.")

    def rng(self, message: str) -> np.random.Generator:
        """Seeded by the message too, so a turn does not depend on the turns computed before it."""
        entropy = None if self.seed is None else [self.seed, zlib.crc32(message.encode())]
        return np.random.default_rng(entropy)

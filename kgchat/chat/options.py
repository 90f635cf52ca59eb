"""What the user can choose about a turn."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from kgchat.errors import KgchatError

MAX_SAMPLES = 20
SETTINGS = {  # those that a user may change, and what each takes
    "samples": f"the most replies in a turn, from 0 to {MAX_SAMPLES}",
    "top": "how many spans, facts and entities to list",
    "seed": "a number that makes replies repeatable, or none",
    "diverse": "on or off, to spread the replies over plausible spans",
}


@dataclass(frozen=True)
class TurnOptions:
    samples: int = 3
    top: int = 3
    seed: int | None = None
    diverse: bool = False
    checked: bool = True  # off only to measure the decoder itself
    plausible: float = 0.03  # `diverse` draws no span less likely than this share of the best
    shown: tuple[str, ...] = ()  # earlier replies to this message, which new ones go before

    def __post_init__(self) -> None:
        if not 0 <= self.samples <= MAX_SAMPLES:
            raise KgchatError(f"samples is {self.samples}. Give from 0 to {MAX_SAMPLES}.")
        if self.top < 1:
            raise KgchatError(f"top is {self.top}. Give 1 or more.")
        if (self.seed or 0) < 0:
            raise KgchatError(f"seed is {self.seed}. Give 0 or more.")

    def rng(self, message: str) -> np.random.Generator:
        """Seeded by the message too, so a turn does not depend on the turns computed before it."""
        entropy = [self.seed or 0, zlib.crc32(message.encode()), len(self.shown)]
        return np.random.default_rng(None if self.seed is None else entropy)

    def with_settings(self, settings: Mapping[str, object]) -> "TurnOptions":
        """A value may be text, as a user types it: "5", "on", "none"."""
        changes: dict[str, Any] = {}
        for name, value in settings.items():
            if name not in SETTINGS:
                (nearest,) = get_close_matches(name, SETTINGS, 1, cutoff=0)
                raise KgchatError(f"There is no setting {name!r}. Did you mean {nearest}?")
            kind = TypeAdapter[Any](TurnOptions.__annotations__[name])
            try:
                changes[name] = kind.validate_python(None if value == "none" else value)
            except ValidationError:
                raise KgchatError(f"{name} cannot be {value!r}. Give {SETTINGS[name]}.") from None
        return replace(self, **changes)

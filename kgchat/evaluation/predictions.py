"""What a system said at each turn, and the JSON Lines file that holds it."""

import gzip
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveInt,
    RootModel,
    Tag,
    field_validator,
)

from kgchat.chat.turn import Status
from kgchat.data.dialogue import MAX_MESSAGE_CHARS
from kgchat.data.lines import read_lines
from kgchat.errors import KgchatError
from kgchat.evaluation.splits import Split
from kgchat.paths import replacing

FORMAT = 1
EXAMPLE = '{"dialogue": 0, "message": 1, "evidence": ["A quote."], "replies": ["A reply."]}'

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Text = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS)]


class Prediction(BaseModel):
    """One turn. A field is None where the system does not give it."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    dialogue: NonNegativeInt
    message: NonNegativeInt
    status: Status | None = None
    chances: tuple[Amount, Amount, Amount] | None = None  # of answered, chat and unknown

    evidence: Annotated[list[Text], Field(max_length=1)] | None = None  # []: no knowledge
    sentence: str | None = None  # where the span starts; by default the first that holds it

    facts: list[tuple[str, str, str]] | None = None  # best first
    diffused: list[str] | None = None  # ids, best first
    entities: list[str] | None = None  # the ids that the first reply names

    replies: Annotated[list[Text], Field(max_length=100)] | None = None  # []: none was finished
    likelihood: tuple[Amount, PositiveInt] | None = None  # the gold reply's nats, and its tokens
    quoted: bool | None = None  # the first reply is a quote or a fixed phrase
    checks: dict[str, PositiveInt] | None = None  # samples, by the reply check's verdict


class Origin(BaseModel, frozen=True):
    """A file's first line, which another system may leave out."""

    format: int = FORMAT
    system: str | None = None
    checkpoint: str | None = None
    checked: bool | None = None  # whether replies went through the reply check
    seed: int | None = None
    samples: int | None = None
    dataset: str | None = None  # a known name, or a folder
    split: str | None = None
    limit: PositiveInt | None = None
    digest: str | None = None  # Split.digest
    leaks: tuple[str, ...] = ()  # how the system met this split before it was scored
    unlike_papers: tuple[str, ...] = ()  # how its training was not the papers'

    @field_validator("format")
    @classmethod
    def _is_known(cls, stored: int) -> int:
        if stored != FORMAT:
            raise ValueError(f"this kgchat reads format {FORMAT}, so upgrade it to read {stored}")
        return stored


@dataclass(frozen=True)
class Predictions:
    origin: Origin
    turns: Sequence[Prediction]

    def write(self, path: Path) -> None:
        opened: Any = gzip.open if path.suffix == ".gz" else open
        with replacing(path) as scratch, opened(scratch, "wt", encoding="utf-8") as file:
            for line in (self.origin, *self.turns):
                print(line.model_dump_json(exclude_none=True), file=file)


def _kind_of(line: object) -> str:
    return "header" if isinstance(line, dict) and "format" in line else "turn"


class _Line(RootModel[Origin | Prediction]):
    root: Annotated[
        Annotated[Origin, Tag("header")] | Annotated[Prediction, Tag("turn")],
        Discriminator(_kind_of),
    ]


def read_predictions(path: Path) -> Predictions:
    lines = [line.root for line in read_lines(path, _Line, "a prediction", EXAMPLE)]
    origin = lines[0] if isinstance(lines[0], Origin) else Origin()
    if any(isinstance(line, Origin) for line in lines[1:]):
        raise KgchatError(f'{path} has "format" after its first line. Give one run in a file.')
    turns = [line for line in lines if isinstance(line, Prediction)]
    return Predictions(origin.model_copy(update={"system": origin.system or path.stem}), turns)


def check_writable(path: Path) -> None:
    """Earlier predictions may be replaced. Any other file, such as a split, may not."""
    if path.exists():
        try:
            is_ours = read_predictions(path).origin.digest is not None
        except KgchatError:
            is_ours = False
        if not is_ours:
            raise KgchatError(f"{path} exists, and `eval` did not write it. Give another name.")
    path.parent.mkdir(parents=True, exist_ok=True)


def check_against(split: Split, predictions: Predictions, path: Path) -> None:
    """Refuse what would score other turns than the split's, or only some of them."""
    if predictions.origin.digest not in (None, split.digest):
        raise KgchatError(
            f"{path} was made for other turns than those of {split}: another split, another "
            "--limit, or data that has changed since. Run `kgchat eval` again."
        )
    wanted = [(turn.dialogue, turn.message) for turn in split.turns]
    given = [(turn.dialogue, turn.message) for turn in predictions.turns]
    if problem := _mismatch(wanted, given):
        raise KgchatError(
            f"{path} {problem}. Give one line for each of the {len(wanted):,} labelled turns of "
            f"{split}, in order, counting dialogues and messages from 0."
        )
    everywhere = predictions.turns
    worded = [said for turn, said in zip(split.turns, everywhere, strict=True) if turn.references]
    recommending = [s for t, s in zip(split.turns, everywhere, strict=True) if t.gold.entities]
    needed = dict.fromkeys(("status", "chances", "evidence", "facts", "entities"), everywhere)
    needed |= {"replies": worded, "likelihood": worded, "diffused": recommending}
    for field, turns in needed.items():
        lacking = [turn for turn in turns if getattr(turn, field) is None]
        if 0 < len(lacking) < len(turns):
            raise KgchatError(
                f'{path} gives "{field}" for some turns, but not for '
                f"{_named((lacking[0].dialogue, lacking[0].message))}. Give it for all or for "
                "none; an empty list says that there was nothing."
            )


def _mismatch(wanted: list[tuple[int, int]], given: list[tuple[int, int]]) -> str | None:
    if extra := set(given).difference(wanted):
        return f"has {_counted(extra)} not scored, first {_named(min(extra))}"
    if missing := set(wanted).difference(given):
        return f"lacks {_counted(missing)}, first {_named(min(missing))}"
    for place, (due, found) in enumerate(zip_longest(wanted, given)):
        if due != found:
            fault = "twice" if found in given[:place] else f"before {_named(due)}"
            return f"has {_named(found)} {fault}"
    return None


def _counted(turns: Sized) -> str:
    return f"{len(turns):,} turn{'s' * (len(turns) > 1)}"


def _named(turn: tuple[int, int]) -> str:
    return "dialogue {}, message {}".format(*turn)

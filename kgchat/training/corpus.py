"""Training and validation examples of several data sets."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue
from kgchat.progress import notice, with_bar
from kgchat.training.config import DataConfig, StageConfig

Item = TypeVar("Item")
Result = TypeVar("Result")

HELD_OUT_SHARE = 0.05  # of the training dialogues, when no data set has a validation split


@dataclass(frozen=True)
class Corpus(Generic[Item]):
    train: Mapping[str, Sequence[Item]]  # by data set; none is empty
    valid: Mapping[str, Sequence[Item]]

    def items(self) -> list[Item]:
        return [item for items in (*self.train.values(), *self.valid.values()) for item in items]

    def used_by(self, stage: StageConfig) -> "Corpus[Item]":
        """Without the data sets that the stage leaves out, so that none is prepared in vain."""
        train, valid = (
            {name: items for name, items in sets.items() if stage.mix.get(name, 1)}
            for sets in (self.train, self.valid)
        )
        return Corpus(train, valid)

    def each_set(self, convert: Callable[[Sequence[Item]], Iterable[Result]]) -> "Corpus[Result]":
        """Convert a whole data set at a time, so that a model can take it in batches."""
        train, valid = (
            {name: results for name, items in sets.items() if (results := list(convert(items)))}
            for sets in (self.train, self.valid)
        )
        return Corpus(train, valid)

    def expand(self, convert: Callable[[Item], Iterable[Result]], doing: str) -> "Corpus[Result]":
        """Turn each item into any number of results."""

        def expanded(sets: Mapping[str, Sequence[Item]]) -> dict[str, list[Result]]:
            results = {
                name: [new for item in with_bar(items, f"{doing}: {name}") for new in convert(item)]
                for name, items in sets.items()
            }
            return {name: items for name, items in results.items() if items}

        return Corpus(expanded(self.train), expanded(self.valid))


def training_splits(
    data_sets: Sequence[DataSet], config: DataConfig, seed: int
) -> Iterator[tuple[DataSet, list[Dialogue], list[Dialogue]]]:
    """Each data set, with its shuffled training dialogues and those to validate on."""
    for data_set in data_sets:
        name = data_set.name
        dialogues = data_set.read("train")
        random.Random(seed).shuffle(dialogues)
        held_out = [d for split in data_set.validation_splits for d in data_set.read(split)]
        if not any(other.validation_splits for other in data_sets) and len(dialogues) > 1:
            count = max(1, round(HELD_OUT_SHARE * len(dialogues)))
            held_out, dialogues = dialogues[:count], dialogues[count:]
            notice(f"{name} has no valid split: holding out {count} of its training dialogues")
        # Unanswerable turns are scarce, so a cap keeps the dialogues that have one.
        dialogues.sort(key=lambda dialogue: not any(m.unanswerable for m in dialogue.messages))
        yield data_set, dialogues[: config.max_dialogues.get(name)], held_out

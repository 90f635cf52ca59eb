"""Training and validation items of several data sets, all of them on disk.

    dialogues = dialogue_corpus(data_sets, config.data, config.seed)
    examples = dialogues.expand(examples_of_a_dialogue, "Tokenising")

Only the items in hand are in memory. `Store.of` says what an item may hold.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Generic, TypeVar

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue
from kgchat.progress import notice, with_estimate
from kgchat.training.config import DataConfig, StageConfig
from kgchat.training.store import Store

Item = TypeVar("Item")
Result = TypeVar("Result")

HELD_OUT_SHARE = 0.05  # of the training dialogues, when no data set has a validation split
CHUNK = 256  # items enough to fill a model's batches


@dataclass(frozen=True)
class Corpus(Generic[Item]):
    train: Mapping[str, Store[Item]]  # by data set; none is empty
    valid: Mapping[str, Store[Item]]

    def items(self) -> Iterator[Item]:
        return chain(*self.train.values(), *self.valid.values())

    def expand(self, convert: Callable[[Item], Iterable[Result]], doing: str) -> "Corpus[Result]":
        """Turn each item into any number of results, and store them."""
        return self.expand_chunks(lambda chunk: chain.from_iterable(map(convert, chunk)), doing)

    def expand_chunks(
        self, convert: Callable[[list[Item]], Iterable[Result]], doing: str
    ) -> "Corpus[Result]":
        """The same, many items at a time, so that a model can take them in batches."""

        def stored(name: str, items: Store[Item]) -> Store[Result]:
            starts = with_estimate(range(0, len(items), CHUNK), f"{doing}: {name}")
            chunks = (list(items[start : start + CHUNK]) for start in starts)
            return Store.of(chain.from_iterable(map(convert, chunks)))

        return self.each_set(stored)

    def each_set(self, change: Callable[[str, Store[Item]], Store[Result]]) -> "Corpus[Result]":
        """`change` gets a data set's name and its items. A set that it empties is left out."""
        train, valid = (
            {name: changed for name, items in sets.items() if (changed := change(name, items))}
            for sets in (self.train, self.valid)
        )
        return Corpus(train, valid)

    def used_by(self, stage: StageConfig) -> "Corpus[Item]":
        """Without the data sets that the stage leaves out, so that none is prepared in vain."""
        return self.each_set(lambda name, items: items if stage.mix.get(name, 1) else items[:0])

    def validating_on(self, count: int, seed: int) -> "Corpus[Item]":
        """With a sample of each data set's validation items."""
        valid = {
            name: items.take(random.Random(seed).sample(range(len(items)), min(len(items), count)))
            for name, items in self.valid.items()
        }
        return Corpus(self.train, valid)


def dialogue_corpus(
    data_sets: Sequence[DataSet], config: DataConfig, seed: int
) -> Corpus[Dialogue]:
    splits = list(training_splits(data_sets, config, seed))
    return Corpus(
        {data_set.name: train for data_set, train, _ in splits},
        {data_set.name: valid for data_set, _, valid in splits if valid},
    )


def training_splits(
    data_sets: Sequence[DataSet], config: DataConfig, seed: int
) -> Iterator[tuple[DataSet, Store[Dialogue], Store[Dialogue]]]:
    """Each data set, with its shuffled training dialogues and those to validate on."""
    for data_set in data_sets:
        name = data_set.name
        dialogues = _shuffled(Store.of(data_set.stream("train")), seed)
        held_out = Store.of(chain.from_iterable(map(data_set.stream, data_set.validation_splits)))
        count = round(HELD_OUT_SHARE * len(dialogues))  # of a few saved chats, all are learned
        if count and not any(other.validation_splits for other in data_sets):
            held_out, dialogues = dialogues[:count], dialogues[count:]
            notice(f"{name} has no valid split: holding out {count} of its training dialogues")
        # Unanswerable turns are scarce, so a cap keeps the dialogues that have one.
        answered = [not any(m.unanswerable for m in dialogue.messages) for dialogue in dialogues]
        order = sorted(range(len(dialogues)), key=answered.__getitem__)
        yield data_set, dialogues.take(order[: config.max_dialogues.get(name)]), held_out


def validation_sample(
    dialogues: Store[Dialogue], turns_in: Callable[[Dialogue], int], turns: int, seed: int
) -> Store[Dialogue]:
    """Random whole dialogues, just enough to hold that many turns."""
    dialogues = _shuffled(dialogues, seed)
    return dialogues[: 1 + sum(count < turns for count in accumulate(map(turns_in, dialogues)))]


def _shuffled(items: Store[Item], seed: int) -> Store[Item]:
    order = list(range(len(items)))
    random.Random(seed).shuffle(order)
    return items.take(order)

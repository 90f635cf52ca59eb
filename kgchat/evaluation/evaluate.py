"""Score a checkpoint on a labelled split, through the code that `chat` runs."""

import json
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean

from kgchat.chat.responder import Responder, TurnOptions
from kgchat.chat.turn import Status
from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import LabelledTurn
from kgchat.data.evidence import locate
from kgchat.data.preprocess import open_data_set
from kgchat.errors import KgchatError
from kgchat.evaluation.metrics import DESCRIPTIONS, reply_metrics
from kgchat.knowledge.pool import Pool, pool_of
from kgchat.knowledge.words import words
from kgchat.models.colv.prompt import Knowledge
from kgchat.paths import SHIPPED_COLV
from kgchat.progress import notice, with_bar
from kgchat.runtime.checkpoint import WEIGHTS_FILE, read_config
from kgchat.training.record import RunRecord, last_run


@dataclass(frozen=True)
class Report:
    dataset: str
    split: str
    official: bool  # only then can the figures stand beside a paper's
    checkpoint: str
    turns: int
    reply_turns: int  # those with reply text
    metrics: dict[str, float]

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def evaluate(
    name: str | None,
    split: str | None,
    checkpoint: Path | None,
    limit: int | None,
    options: TurnOptions,
) -> Report:
    run = last_run()
    run = run if run and (run / WEIGHTS_FILE).exists() else None
    folder = checkpoint or run or SHIPPED_COLV
    read_config(folder)  # a bad checkpoint should not cost a download
    origin = "" if checkpoint else " (the last run)" if run else " (shipped)"
    notice(f"Checkpoint: {folder}{origin}")
    data_set = _data_set(name, split, run)
    split = split or next((known for known in ("test", "seen") if known in data_set.splits), "test")
    notice(f"Data set: {data_set.folder}, split {split}")

    turns = [turn for dialogue in data_set.read(split) for turn in dialogue.labelled_turns()]
    if not any(turn.passages for turn in turns):
        raise KgchatError(
            f"{data_set.name}/{split} has no labelled turn with a pool. Give the dialogues a "
            '"pool", and their assistant messages "evidence".'
        )
    if limit and limit < len(turns):
        turns = [turns[i] for i in sorted(random.Random(0).sample(range(len(turns)), limit))]
    metrics = _measure(Responder(folder), turns, options)
    reply_turns = sum(bool(turn.replies) for turn in turns)
    return Report(
        data_set.name, split, data_set.official, str(folder), len(turns), reply_turns, metrics
    )


def _data_set(name: str | None, split: str | None, run: Path | None) -> DataSet:
    if name or not run:
        return open_data_set(name or "wow")
    trained_on = [DataSet.in_folder(folder) for folder in RunRecord.load(run).data_sets]
    return next((data_set for data_set in trained_on if split in data_set.splits), trained_on[0])


def _measure(
    responder: Responder, turns: list[LabelledTurn], options: TurnOptions
) -> dict[str, float]:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    replies, references, surprisals = [], [], []
    for labelled in with_bar(turns, "Evaluating"):
        context, pool = labelled.context, pool_of(labelled.passages)
        selection = responder.selector(context, pool)
        samples = options.samples if labelled.replies else 0
        turn = responder.word(context, selection, replace(options, samples=samples))
        selected = None if turn.status == "chat" else next(iter(selection.candidates), None)
        for name, outcome in _selection_outcomes(labelled, pool, turn.status, selected):
            outcomes[name].append(outcome)
        if labelled.replies:
            replies.append(turn.replies[0].text)
            references.append(labelled.replies)
            outcomes["quoted"].append(turn.replies[0].quoted)
            prompt = responder.writer.encode(context.last, selected)
            surprisals += responder.writer.surprisals(prompt, labelled.replies[:1])[0].tolist()
    metrics = {name: 100 * fmean(values) for name, values in outcomes.items()}
    if replies:
        metrics |= {"perplexity": math.exp(fmean(surprisals)), **reply_metrics(replies, references)}
    return {name: round(metrics[name], 2) for name in DESCRIPTIONS if name in metrics}


def _selection_outcomes(
    labelled: LabelledTurn, pool: Pool, status: Status, selected: Knowledge | None
) -> Iterator[tuple[str, bool]]:
    """As in the papers, "no knowledge" is a candidate, and a gold outside the pool a miss."""
    quotes = labelled.gold.evidence
    if labelled.gold.unanswerable:
        yield "abstain", status == "unknown"
    elif not quotes or not selected:
        correct = not quotes and status == "chat"
        yield from {"accuracy": correct, "span_accuracy": correct}.items()
    else:
        gold_sentences = {pool[span.sentence] for span in locate(quotes, pool)}
        correct = selected.sentence in gold_sentences
        yield "accuracy", correct
        yield "span_accuracy", correct and words(selected.text) in map(words, quotes)
    if quotes:
        yield "answer", status == "answered"

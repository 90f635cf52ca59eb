"""Rebuild the tables on documents in docs/results.md, with their baselines.

    python benchmarks/quality.py DATA [selection] [replies] [held-out]

DATA holds the public sets in the dialogue format. Needs the `bench` extra.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean

from cases import outcomes, pairs_in
from peers import Retriever
from tables import ROOT, markdown, publish

from kgchat.data.datasets import DataSet
from kgchat.data.evidence import locate
from kgchat.evaluation.evaluate import of_baseline, of_checkpoint
from kgchat.evaluation.predictions import Predictions
from kgchat.evaluation.report import Report
from kgchat.evaluation.splits import GoldTurn, Split, open_split
from kgchat.knowledge.pool import Pool
from kgchat.paths import SHIPPED_COLV

SPLITS = ["doc2dial/test", "quac/test", "doqa/test", "squad/test", "wow/seen", "wow/unseen"]
BASELINE_TURNS = 200
SELECTION = ["accuracy", "span_f1", "precision", "answer", "abstain", "knows", "calibration_error"]
REPLIES = ["f1", "passed", "quoted", "verbatim", "three_differ"]


def split_of(data: Path, name: str, wanted: Callable[[GoldTurn], object]) -> Split:
    folder, split = name.split("/")
    whole = open_split(DataSet.in_folder(data / folder), split)
    return replace(whole, turns=list(filter(wanted, whole.turns)))


def figures_of(split: Split, predictions: Predictions) -> dict[str, float]:
    return Report.of(split, predictions).metrics


@lru_cache(maxsize=1)
def retriever(pool: Pool) -> Retriever:
    return Retriever([sentence.text for sentence in pool])


def baselines(split: Split) -> list[float | None]:
    """The accuracy of BM25, MiniLM and the reranker, and `knows` if it abstains below 0."""
    count, seen = len(split.turns), defaultdict(list)
    kept = sorted(random.Random(0).sample(range(count), min(count, BASELINE_TURNS)))
    split = replace(split, turns=[split.turns[number] for number in kept])
    for turn in split.turns:
        pool, query = turn.pool, f"{turn.context.topic} {turn.context.last}"
        dense = retriever(pool)
        nearest = dense.nearest(query)
        best, logit = dense.reranked(query, nearest)
        if turn.gold.unanswerable:
            seen["abstain"].append(logit < 0)
            continue
        seen["answer"].append(logit >= 0)
        gold = {span.sentence for span in locate(turn.gold.evidence, pool)}
        seen["dense"].append(nearest[0] in gold)
        seen["reranker"].append(best in gold)
    shares = {name: 100 * fmean(values) for name, values in seen.items()}
    knows = (shares["answer"] + shares["abstain"]) / 2 if "abstain" in shares else None
    by_words = figures_of(split, of_baseline("bm25", split))["accuracy"]
    return [by_words, shares["dense"], shares["reranker"], knows]


def selection(data: Path) -> str:
    rows = []
    sources = dict.fromkeys(SPLITS, data) | {"helpdesk/test": ROOT / "datasets"}
    for name, folder in sources.items():
        split = split_of(folder, name, lambda turn: turn.gold.evidence or turn.gold.unanswerable)
        figures = figures_of(split, of_checkpoint(SHIPPED_COLV, split, samples=0))
        rows.append([name, len(split.turns), *map(figures.get, SELECTION), *baselines(split)])
        print(*rows[-1], flush=True)
    names = [*SELECTION, "BM25", "MiniLM", "Reranker", "Its knows"]
    return markdown(["Split", "Turns", *names], rows)


def replies(data: Path) -> str:
    rows = []
    for name, folder in {"wow/replies": data, "helpdesk/test": ROOT / "datasets"}.items():
        split = split_of(folder, name, lambda turn: turn.gold.evidence and turn.references)
        figures = figures_of(split, of_checkpoint(SHIPPED_COLV, split))
        rows.append([name, len(split.turns), *map(figures.get, REPLIES)])
    return markdown(["Split", "Turns", *REPLIES], rows)


def held_out(_: Path) -> str:
    rows = []
    for pair in pairs_in(ROOT / "benchmarks" / "cases" / "held-out"):
        seen = list(outcomes(*pair, seed=0, live=True))
        passed = 100 * fmean(outcome.passed for outcome in seen)
        rows.append([f"`{pair[1].name}`", len(seen), passed, sum(o.false_claim for o in seen)])
    return markdown(["Knowledge", "Turns", "Pass", "False claims"], rows)


TABLES = {"selection": selection, "replies": replies, "held-out": held_out}


if __name__ == "__main__":
    for table in sys.argv[2:] or TABLES:
        publish(table, TABLES[table](Path(sys.argv[1])))

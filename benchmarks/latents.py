"""Does each of CoLV's latents do work? Measured on the turns of a split that have evidence.

    python benchmarks/latents.py datasets/helpdesk/test.jsonl [--checkpoint DIR]

Decoding is greedy and unchecked here, so z_r is the only source of variety in the replies.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from kgchat.chat.check import fault
from kgchat.chat.responder import Responder
from kgchat.data.dialogue import read_dialogues
from kgchat.knowledge.pool import pool_of

DRAWS = 10


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("--checkpoint", type=Path)
    parser.add_argument("--turns", type=int, default=100)
    arguments = parser.parse_args()

    dialogues = read_dialogues(arguments.split)
    turns = [turn for each in dialogues for turn in each.labelled_turns() if turn.gold.evidence]
    responder, rng = (
        Responder([arguments.checkpoint] if arguments.checkpoint else []).colv,
        np.random.default_rng(0),
    )
    figures = defaultdict(list)
    for turn in random.Random(0).sample(turns, min(arguments.turns, len(turns))):
        selection = responder.selector(turn.context, pool_of(turn.passages))
        prior = np.array(selection.probabilities) / sum(selection.probabilities)
        spans = set(rng.choice(len(prior), DRAWS, p=prior))
        figures[f"different spans in {DRAWS} draws of z_k"].append(len(spans))

        message, knowledge = turn.context.last, selection.candidates[0]
        prompt = responder.writer.encode(turn.context, knowledge)
        replies = responder.writer.draw(prompt, DRAWS, rng, greedy=True)
        figures[f"different replies in {DRAWS} draws of z_r"].append(len(set(replies)))
        passing = [not fault(reply, message, knowledge) for reply in replies]
        figures["share of those draws that pass the check"].append(sum(passing) / DRAWS)
    for name, values in figures.items():
        print(f"{fmean(values):6.2f}  {name}")


if __name__ == "__main__":
    main()

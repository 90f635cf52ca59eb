"""Time kgchat beside its peers, and rebuild the table on speed in docs/results.md.

    python benchmarks/speed.py DATA [ROW ...]

DATA holds the public sets in the dialogue format. Needs the `bench` extra, and an idle machine.
With ROWs, which are names of the functions below, it only prints.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import NamedTuple

import ctranslate2
import inputs
import numpy as np
import peers
import training_speed
from tables import markdown, publish

from kgchat import Chat
from kgchat.chat.lexicon import REPLY_WORDS
from kgchat.chat.responder import Responder
from kgchat.data.datasets import DataSet
from kgchat.data.evidence import locate
from kgchat.knowledge.pool import pool_of
from kgchat.models.colv.prompt import Knowledge
from kgchat.paths import cache

KGCHAT = [sys.executable, "-m", "kgchat"]
QUESTION = "How much does it cost to cancel?"


class Row(NamedTuple):
    measure: str
    unit: str
    ours: float
    peer: str
    theirs: float

    def cells(self) -> list[str]:
        gain = (
            self.ours / self.theirs if self.unit in ("%", "a second") else self.theirs / self.ours
        )
        ours, theirs = (f"{float(f'{x:.3g}'):,g} {self.unit}" for x in (self.ours, self.theirs))
        return [self.measure, ours, self.peer, theirs, f"{gain:.1f}"]


def seconds(action: Callable, *arguments: object, **named: object) -> float:
    start = time.perf_counter()
    action(*arguments, **named)
    return time.perf_counter() - start


def run(*command: object, stdin: str = "") -> tuple[float, float]:
    """Seconds and peak megabytes. A fresh interpreter starts it, or it would inherit our peak."""
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], capture_output=True, check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-c", script, *map(str, command)]
    taken, peak = map(float, subprocess.check_output(arguments, input=stdin.encode()).split())
    return taken, peak / (1e6 if sys.platform == "darwin" else 1e3)


def talk(chat: Chat, conversations: list[list[str]]) -> Iterator[tuple[str, int, float]]:
    """Each message, the tokens of its shortest reply, and the turn's milliseconds."""
    for conversation in conversations:
        chat.reset()
        for message in conversation:
            start = time.perf_counter()
            turn = chat.say(message)
            taken = 1000 * (time.perf_counter() - start)
            tokens = min(len(peers.writer()[0].encode(reply.text)) for reply in turn.replies)
            yield message, min(tokens, 40), taken


def replies(data: Path, work: Path) -> Iterator[Row]:
    ctranslate2.converters.TransformersConverter(peers.WRITER).convert(work / "ct2", None, "int8")
    peer = ctranslate2.Translator(str(work / "ct2"), intra_threads=os.cpu_count())
    writer, tokenizer, rng = Responder().colv.writer, peers.writer()[0], np.random.default_rng(0)
    ours, theirs = [], []
    for dialogue in DataSet.in_folder(data / "wow").read("replies")[:40]:
        (turn,) = dialogue.labelled_turns()
        sentence, start = pool_of(turn.passages)[0], time.perf_counter()
        knowledge = Knowledge(sentence, 0, len(sentence.text))
        prompt = writer.encode(turn.context, knowledge, REPLY_WORDS)
        texts = writer.draw(prompt, 3, rng, greedy=False)
        ours.append(time.perf_counter() - start)
        tokens = tokenizer.convert_ids_to_tokens(prompt.writable[prompt.source[0][0]].tolist())
        length = int(fmean(len(tokenizer.encode(text)) for text in texts or [sentence.text]))
        lengths = {"min_decoding_length": length, "max_decoding_length": length}
        sampling = {"beam_size": 1, "num_hypotheses": 3, "sampling_topk": 8}
        theirs.append(seconds(peer.translate_batch, [tokens], **lengths, **sampling))
    yield Row("Three replies", "ms", 1000 * median(ours), "CTranslate2 int8", 1000 * median(theirs))


def turns(_: Path, work: Path) -> Iterator[Row]:
    about_films = inputs.write_triples(work / "films.txt", 1000)
    pool, kb = Chat(inputs.write_pool(work / "pool", 1000)), Chat(kb=work / "films.txt")
    for name, chat, texts, conversations in (
        ("sentences", pool, [s.text for s in pool.documents.sample], inputs.conversations()[:10]),
        ("triples", kb, list(map(kb.kb.fact_text, range(len(kb.kb.graph)))), about_films),
    ):
        peer, said = peers.Retriever(texts), list(talk(chat, conversations))
        theirs = [1000 * seconds(peer.answer, message, tokens) for message, tokens, _ in said]
        cuts = [quantiles(times, n=20) for times in ([turn[2] for turn in said], theirs)]
        for label, cut in (("median", 9), ("p95", 18)):
            measure = f"A turn on 1,000 {name}, {label}"
            yield Row(measure, "ms", cuts[0][cut], "the usual stack", cuts[1][cut])


def start(_: Path, work: Path) -> Iterator[Row]:
    notes = work / "notes.txt"
    notes.write_text("".join(f"{text}\n" for _, text in inputs.sentences(200)), "utf-8")
    commands = (
        [*KGCHAT, "ask", "--pool", notes, QUESTION],
        [sys.executable, peers.__file__, notes, QUESTION],
        [*KGCHAT, "ask", "--kb", "movies.json", "Who directed Jaws?"],
        [*KGCHAT, "--help"],
        [sys.executable, "-c", "import torch"],
    )
    pool, peer, kb, helped, torch = (min(run(*each) for _ in range(3)) for each in commands)
    yield Row("Start to first answer, 200 sentences", "s", pool[0], "the usual stack", peer[0])
    yield Row("Its peak memory", "MB", pool[1], "the usual stack", peer[1])
    yield Row("Start to first answer, bundled KB", "s", kb[0], "the usual stack, above", peer[0])
    yield Row("`kgchat --help`", "s", helped[0], "`import torch`", torch[0])


def new_sentences(_: Path, work: Path) -> Iterator[Row]:
    ours, _ = run(*KGCHAT, "ask", "--pool", inputs.write_pool(work / "new", 100_000), QUESTION)
    twentieth = [text for _, text in inputs.sentences(100_000)][::20]
    theirs = 20 * seconds(peers.embedder().encode, twentieth)
    yield Row("100,000 new sentences, to first answer", "s", ours, "embedding them", theirs)


def scale(_: Path, work: Path) -> Iterator[Row]:
    for kind, option in (("sentences", "pool"), ("triples", "kb")):
        medians = []
        for size in (1000, 1_000_000):
            path, conversations = work / f"{kind}-{size}.txt", inputs.conversations()[:10]
            if option == "kb":
                conversations = inputs.write_triples(path, size)
            else:
                inputs.write_pool(path, size)
            asking = partial(run, *KGCHAT, "ask", f"--{option}", path, conversations[0][0])
            first, again = asking(), asking()
            medians.append(median(turn[2] for turn in talk(Chat(**{option: path}), conversations)))
        yield Row(f"A turn on 1,000,000 {kind}", "ms", medians[1], "ours on 1,000", medians[0])
        yield Row("Reopening them, to first answer", "s", again[0], "their first opening", first[0])
        yield Row("Peak memory of the first opening", "MB", first[1], "our budget", 3000)


def one_pool(data: Path, work: Path) -> Iterator[Row]:
    dialogues = DataSet.in_folder(data / "doc2dial").read("test")
    pool = pool_of(dict.fromkeys(passage for dialogue in dialogues for passage in dialogue.pool))
    peer, selector = peers.Retriever([s.text for s in pool]), Responder().colv.selector
    ours, theirs = [], []
    for turn in (turn for dialogue in dialogues for turn in dialogue.labelled_turns()):
        own, query = pool_of(turn.passages), f"{turn.context.topic} {turn.context.last}"
        if gold := {own[span.sentence].text for span in locate(turn.gold.evidence or [], own)}:
            ours.append(selector(turn.context, pool).candidates[0].sentence.text in gold)
            theirs.append(pool[peer.reranked(query, peer.nearest(query))[0]].text in gold)
    measure = f"Selection with doc2dial's {len(pool):,} test sentences in one pool"
    yield Row(measure, "%", 100 * fmean(ours), "MiniLM and reranker", 100 * fmean(theirs))


def batch(_: Path, work: Path) -> Iterator[Row]:
    messages = [conversation[0] for conversation in inputs.conversations()]
    messages += [conversation[-2] for conversation in inputs.conversations()]
    lines = (json.dumps({"messages": [{"role": "user", "content": text}]}) for text in messages)
    (work / "batch.jsonl").write_text("\n".join(lines))
    options = ("--pool", inputs.write_pool(work / "pool", 1000), "--json")
    run(*KGCHAT, "ask", *options, QUESTION)
    together, _ = run(*KGCHAT, "ask", *options, "--batch", work / "batch.jsonl")
    in_turn, _ = run(*KGCHAT, "chat", *options, stdin="\n/reset\n".join(messages))
    rates = len(messages) / together, len(messages) / in_turn
    yield Row("`ask --batch`, turns", "a second", rates[0], "our REPL", rates[1])


def training(*_: Path) -> Iterator[Row]:
    for stage, (ours, theirs) in training_speed.examples_a_second().items():
        yield Row(f"Training the {stage}, examples", "a second", ours, "a plain loop", theirs)


def main(data: str, *names: str) -> None:
    measures = (replies, turns, start, new_sentences, scale, one_pool, batch, training)
    Chat(kb="movies.json"), Responder().colv  # exported, as on any start but the first
    peers.embedder(), peers.reranker(), peers.writer()
    os.environ["HF_HUB_OFFLINE"] = "1"  # or the peer's start would include its calls to the hub
    graphs, rows = cache() / "graphs", []
    for measure in (each for each in measures if not names or each.__name__ in names):
        with tempfile.TemporaryDirectory() as work:
            os.environ["KGCHAT_CACHE"] = work
            Path(work, "graphs").symlink_to(graphs)
            for row in measure(Path(data), Path(work)):
                print(*row.cells(), sep=" | ", flush=True)
                rows.append(row.cells())
    if not names:
        publish(
            "speed", markdown(["Measure", "kgchat", "Peer", "Its figure", "Times better"], rows)
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

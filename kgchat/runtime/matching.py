"""Reading messages against a KB, and matching its facts. Both work on batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing.acts import ACTS, Act
from kgchat.knowledge.parsing.linking import Spelt, link
from kgchat.knowledge.parsing.parse import Parse
from kgchat.knowledge.parsing.scene import Scene
from kgchat.models.nkd.candidates import NO_NODE, Candidates, Row, candidates_of
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.nkd.tokens import MessageTokens
from kgchat.progress import with_bar
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.embeddings import Embeddings
from kgchat.runtime.graphs import NkdGraphs, padded, sigmoid

Input = TypeVar("Input")
Output = TypeVar("Output")

BATCH_SIZE = 48
FACTS_IN_CONTEXT = 4  # the rest have r^f near 0, and would cost an embedding each


class Group(NamedTuple):
    """All of one entity's facts with one relation, or the relation alone."""

    probe: int
    anchor: int
    relation: int
    inverse: bool
    score: float  # the best r^f among them


class Question(NamedTuple):
    """A turn before the matcher has seen it."""

    tokens: np.ndarray
    probes: np.ndarray
    before: np.ndarray
    candidates: Candidates


@dataclass(frozen=True, eq=False)
class Match:
    scene: Scene
    rows: list[Row]
    scores: np.ndarray  # r^f, by row
    acts: dict[Act, float]
    h_k: np.ndarray
    c_f: np.ndarray

    @cached_property
    def groups(self) -> list[Group]:
        """Best first."""
        best: dict[tuple[int, int, int, bool], float] = {}
        for index in np.argsort(-self.scores, kind="stable"):
            best.setdefault(self.rows[index].group, float(self.scores[index]))
        return [Group(*group, score) for group, score in best.items()]

    @cached_property
    def fact_scores(self) -> dict[int, float]:
        """Best first."""
        best: dict[int, float] = {}
        for index in np.argsort(-self.scores, kind="stable"):
            if self.rows[index].anchor != NO_NODE:
                best.setdefault(self.rows[index].fact, float(self.scores[index]))
        return best


class Matcher:
    def __init__(self, graphs: NkdGraphs, config: NkdConfig) -> None:
        self._graphs = graphs
        tokenizer = load_tokenizer(config.encoder)
        self.tokens = MessageTokens(tokenizer)
        self.embed = Embeddings(graphs.embedder, tokenizer, capacity=300_000)

    def parse(self, messages: Sequence[tuple[KnowledgeBase, str]]) -> list[Parse]:
        def parsed(batch: list[tuple[KnowledgeBase, str]]) -> Iterator[Parse]:
            spelt = [Spelt.of(*message) for message in batch]
            tagged = list(map(self.tokens.as_typed, spelt))
            tokens = padded([message.tokens for message in tagged], -1)
            hints = padded([message.hints for message in tagged])
            log_tags, h_c = self._graphs.context_encoder(tokens.clip(min=0), tokens >= 0, hints)
            for row, (message, (_, _, words)) in enumerate(zip(spelt, tagged, strict=True)):
                tags = words @ np.exp(log_tags[row, : words.shape[1]])
                tags /= np.maximum(words.sum(1, keepdims=True), 1)
                yield replace(link(message, tags), h_c=h_c[row])

        return in_batches(parsed, messages, lambda message: len(message[1]), "Reading")

    def question(self, scene: Scene) -> Question:
        last = scene.last
        before = scene.said[-2].h_c if len(scene.said) > 1 else 0 * last.h_c
        return Question(*self.tokens.masked(last), before, candidates_of(scene))

    def inputs(self, questions: Sequence[Question]) -> tuple[np.ndarray, ...]:
        """A MatchInput."""
        found = [question.candidates for question in questions]
        texts = list({text: None for c in found for text in c.texts})
        vectors, places = self.embed(texts), {text: place for place, text in enumerate(texts)}

        def embedded(lists: list[list[str]]) -> np.ndarray:
            return vectors[padded([np.array([places[text] for text in row]) for row in lists])]

        return (
            padded([question.tokens for question in questions]),
            padded([question.probes for question in questions]),
            padded([vectors[[places[word] for word in c.words]] for c in found]),
            np.stack([question.before for question in questions]),
            padded([np.array([2 * row.probe + row.inverse for row in c.rows]) for c in found], -1),
            embedded([c.relations for c in found]),
            embedded([c.objects for c in found]),
            padded([c.signals for c in found]).astype(np.float32),
        )

    def match(self, scenes: Sequence[Scene]) -> list[Match]:
        def matched(batch: list[Scene]) -> Iterator[Match]:
            questions = list(map(self.question, batch))
            inputs = self.inputs(questions)
            logits, log_acts, h_k, _ = self._graphs.matcher(*inputs)
            for index, (scene, question) in enumerate(zip(batch, questions, strict=True)):
                rows = question.candidates.rows
                scores = sigmoid(logits[index, : len(rows)])
                acts = dict(zip(ACTS, np.exp(log_acts[index]).tolist(), strict=True))
                c_f = self._c_f(scene, rows, scores, inputs[5][index], inputs[6][index])
                yield Match(scene, rows, scores, acts, h_k[index], c_f)

        return in_batches(matched, scenes, lambda scene: len(scene.last.text), "Matching")

    def _c_f(
        self,
        scene: Scene,
        rows: list[Row],
        scores: np.ndarray,
        relations: np.ndarray,
        objects: np.ndarray,
    ) -> np.ndarray:
        """The r^f-weighted mean of h_f, the mean of a fact's subject, relation and object."""
        graph = scene.kb.graph
        best = np.argsort(-scores, kind="stable")[:FACTS_IN_CONTEXT]
        subjects = self.embed([graph.names[graph.subjects[rows[row].fact]] for row in best])
        h_f = (subjects + relations[best] + objects[best]) / 3
        return scores[best] @ h_f / max(scores[best].sum(), 1)


def in_batches(
    run: Callable[[list[Input]], Iterator[Output]],
    inputs: Sequence[Input],
    length: Callable[[Input], int],
    doing: str,
) -> list[Output]:
    """Inputs of like length run together; the outputs keep the inputs' order."""
    order = sorted(range(len(inputs)), key=lambda index: length(inputs[index]))
    outputs: dict[int, Output] = {}
    starts = range(0, len(order), BATCH_SIZE)
    for start in with_bar(starts, doing, shown=len(starts) > 10):
        batch = order[start : start + BATCH_SIZE]
        outputs.update(zip(batch, run([inputs[index] for index in batch]), strict=True))
    return [outputs[index] for index in range(len(inputs))]

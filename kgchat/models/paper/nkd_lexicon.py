"""From text to the model's inputs, and from tokens back to text. No label comes through here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from kgchat.data.entities import Mention, mentions_in
from kgchat.errors import KgchatError, first_problem
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.models.nkd import vocabulary as pieces
from kgchat.models.nkd.vocabulary import END_TOKEN, FIRST_ITEM, Vocabulary
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.models.paper.nkd_symbols import UNKNOWN, Candidates, Symbols
from kgchat.paths import replacing
from kgchat.runtime.graphs import padded

FILE = "entities.json"
_NAME = "<0>"  # one piece, FIRST_ITEM: it keeps a name's place while SentencePiece does the rest


class Reading(NamedTuple):
    """A message, in the light of those before it."""

    tokens: np.ndarray  # (T,): word pieces and names, then END_TOKEN
    is_cut: bool
    mentions: list[Mention]
    ages: dict[int, int]  # each node named so far, and how many messages ago
    candidates: Candidates
    mentioned: np.ndarray  # the tokens of the records among them


def inputs_of(readings: Sequence[Reading]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All that the model is given of one dialogue: tokens, candidate facts, mentioned entities."""
    facts = padded([reading.candidates.tokens for reading in readings], UNKNOWN)
    return (
        padded([reading.tokens for reading in readings], UNKNOWN),
        facts if facts.size else np.full((len(readings), 1, 3), UNKNOWN),
        padded([reading.mentioned for reading in readings], UNKNOWN),
    )


class _Stored(BaseModel):
    format: Literal[1] = 1
    entities: list[tuple[str, str]]  # ids and names, in the order of their embeddings
    relations: list[str]
    entity_words: list[int]
    common_words: list[str]


class Lexicon:
    def __init__(
        self,
        config: PaperNkdConfig,
        symbols: Symbols,
        vocabulary: Vocabulary,
        entity_words: Iterable[int],
        common_words: Iterable[str],
    ) -> None:
        """`entity_words` are the tokens of the names that the decoder can say as words, and
        `common_words` the keys of those that mostly mean no entity, like a film called "Hello"."""
        self.config, self.symbols, self.vocabulary = config, symbols, vocabulary
        self.entity_words, self.common_words = sorted(entity_words), frozenset(common_words)

    def mentions(self, message: str) -> tuple[str, list[Mention]]:
        return mentions_in(self.symbols.kb, message.replace(_NAME, " "), self.common_words)

    def read(self, message: str, before: Reading | None) -> Reading:
        symbols, limit = self.symbols, self.config.message_tokens
        text, mentions = self.mentions(message)
        is_cut = len(text) < len(message.replace(_NAME, " "))
        for mention in reversed(mentions):
            text = text[: mention.start] + _NAME + text[mention.end :]
        tokens = np.array(self.vocabulary.encode(text))
        tokens[tokens == FIRST_ITEM] = [symbols.name_token(*m.nodes) for m in mentions]
        if len(tokens) > limit:
            tokens, is_cut = np.append(tokens[: limit - 1], END_TOKEN), True

        ages = {node: age + 1 for node, age in before.ages.items()} if before else {}
        ages |= {node: 0 for mention in mentions for node in mention.nodes}
        candidates = symbols.candidates(ages, self.config.candidate_facts)
        mentioned = symbols.token_of[[node for node in ages if symbols.is_record[node]]]
        return Reading(tokens, is_cut, mentions, ages, candidates, mentioned)

    def read_all(self, messages: Iterable[str]) -> Iterator[Reading]:
        reading = None
        for message in messages:
            reading = self.read(message, reading)
            yield reading

    def text(self, tokens: Sequence[int]) -> str:
        symbols = self.symbols
        names = (symbols.kb.graph.names[symbols.node_of(t)] for t in tokens if t >= symbols.first)
        template = self.vocabulary.decode([t if t < symbols.first else FIRST_ITEM for t in tokens])
        return re.sub(_NAME, lambda _: next(names, ""), template)

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        entities, relations = listing(self.symbols)
        stored = _Stored(
            entities=entities,
            relations=relations,
            entity_words=self.entity_words,
            common_words=sorted(self.common_words),
        )
        with replacing(folder / FILE) as scratch:
            scratch.write_text(stored.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, config: PaperNkdConfig, kb: KnowledgeBase) -> Self:
        for name in (FILE, pieces.FILE):
            if not (folder / name).is_file():
                raise KgchatError(f"{folder} has no {name}. Restore it or train again.")
        try:
            stored = _Stored.model_validate_json((folder / FILE).read_bytes())
        except ValidationError as error:
            raise KgchatError(
                f"{folder / FILE} is damaged or from a newer kgchat ({first_problem(error)}). "
                "Restore it, or upgrade."
            ) from None
        symbols = Symbols(kb, config.vocabulary_size)
        entities, relations = listing(symbols)
        if (entities, relations) != (stored.entities, stored.relations):
            shared = len(set(entities).intersection(stored.entities))
            raise KgchatError(
                f"{folder} was trained on another knowledge base: of its {len(stored.entities):,} "
                f"entities, {shared:,} are among these {len(entities):,}. The paper's NKD serves "
                "one KB only: give it the kb file of its training data, or train on this one."
            )
        vocabulary = Vocabulary.load(folder)
        return cls(config, symbols, vocabulary, stored.entity_words, stored.common_words)


def listing(symbols: Symbols) -> tuple[list[tuple[str, str]], list[str]]:
    """The entities and relations that have embeddings. Two KBs with one listing are one KB."""
    graph = symbols.kb.graph
    return [(graph.ids[n], graph.names[n]) for n in symbols.nodes], sorted(graph.relations)

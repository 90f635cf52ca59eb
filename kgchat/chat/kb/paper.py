"""One turn over a knowledge base, by the paper's NKD."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from kgchat.chat.options import TurnOptions
from kgchat.chat.phrases import PHRASES
from kgchat.chat.turn import Entity, Fact, Reply, Status, Turn
from kgchat.chat.verdicts import passing
from kgchat.data.dialogue import Context
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing.numerals import NUMBER, read_number
from kgchat.models.layers import MASKED
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.runtime.paper_nkd import Conversation, PaperSpeaker

DRAWS = 4  # for each reply wanted, when they are checked
QUOTE_ABOVE = 0.5  # the r^f from which the best fact is quoted, if no sample passes
MAX_REASONS = 4
_ARTICLES = ("one", "一")  # "a good one" and 一部电影 state no number


class Scored(NamedTuple):
    number: int  # a fact's, or an entity's node
    score: float
    nodes: list[int]  # what it lets a reply name: a fact's far end and then its named end


class PaperKbResponder:
    def __init__(self, folder: Path, config: PaperNkdConfig) -> None:
        self.speaker = lru_cache(maxsize=1)(partial(PaperSpeaker, folder, config))

    def respond(self, context: Context, kb: KnowledgeBase, options: TurnOptions) -> Turn:
        speaker = self.speaker(kb)
        conversation = speaker.follow([said.text for said in context.utterances] or [context.last])
        evidence, checks = Evidence(speaker, conversation, options.top), Counter[str]()
        drawn = speaker.draw(conversation.heard, 1, None) if options.samples else []
        if more := options.samples * (DRAWS if options.checked else 1) - len(drawn):
            drawn += speaker.draw(conversation.heard, more, options.rng(context.last))
        texts = [speaker.lexicon.text(tokens) for tokens in drawn]
        tokens_of = dict(zip(texts, drawn, strict=True))
        kept = passing(texts, lambda text: evidence.fault(tokens_of[text]), options.checked, checks)
        shown = (list(kept) if options.checked else texts)[: options.samples]

        said = [(text, evidence.named(tokens_of[text])) for text in shown] or evidence.quotation()
        status: Status = "answered" if any(nodes for _, nodes in said) else "chat"
        if not said:
            status, said = "unknown", [(PHRASES[kb.language]["unknown"], [])]
        replies = [
            Reply(text, quoted=not shown, entities=[kb.graph.ids[node] for node in nodes])
            for text, nodes in said
        ]
        used = {node for _, nodes in said for node in nodes}
        facts, entities = evidence.listed_facts(used), evidence.listed_entities(used)
        return Turn(status, [], replies, list(facts), list(entities), dict(checks))


class Evidence:
    """One turn's facts and entities, best first. Those in R are the retrieved ones."""

    def __init__(self, speaker: PaperSpeaker, conversation: Conversation, top: int) -> None:
        self._lexicon, self._top, self._ages = speaker.lexicon, top, conversation.reading.ages
        config, symbols = self._lexicon.config, self._lexicon.symbols
        self._kb, candidates = symbols.kb, conversation.reading.candidates
        self.facts: list[Scored] = []
        self.entities: list[Scored] = []
        if retrieval := conversation.heard.retrieval:
            for place, score in _ranked(retrieval.fact_logits, max(top, config.retrieved_facts)):
                ends = candidates.ends[place, ::-1].tolist()
                self.facts.append(Scored(int(candidates.facts[place]), score, ends))
            count = max(top, config.retrieved_entities)
            for place, score in _ranked(retrieval.entity_logits, count):
                self.entities.append(Scored(symbols.nodes[place], score, [symbols.nodes[place]]))
        retrieved = self.facts[: config.retrieved_facts]
        retrieved += self.entities[: config.retrieved_entities]
        self._retrieved: dict[int, int] = {}  # a name's token, and its best node
        for item in sorted(retrieved, key=lambda item: -item.score):
            for node in item.nodes:
                if name := symbols.name_token(node):
                    self._retrieved.setdefault(name, node)

    def named(self, tokens: list[int]) -> list[int]:
        """The nodes that a reply names. Of namesakes, it means the one that was retrieved."""
        node_of = self._lexicon.symbols.node_of
        return [self._retrieved.get(name, node_of(name)) for name in self._names(tokens)]

    def quotation(self) -> list[tuple[str, list[int]]]:
        """The best fact and the node that it leads to, if it is likely enough."""
        likely = [fact for fact in self.facts[:1] if fact.score > QUOTE_ABOVE]
        return [(self._kb.fact_text(fact.number), fact.nodes[:1]) for fact in likely]

    def fault(self, tokens: list[int]) -> str | None:
        text = self._lexicon.text(tokens)
        is_cut = len(tokens) + 1 >= self._lexicon.config.message_tokens
        if is_cut or not text.strip() or "\N{REPLACEMENT CHARACTER}" in text:
            return "no whole reply"
        if not self._retrieved.keys() >= set(self._names(tokens)):
            return "an entity that was not retrieved"
        known = "; ".join(self._kb.graph.names[node] for node in self._retrieved.values())
        if not _numbers(text) <= _numbers(known):
            return "a number that was not retrieved"
        return None

    def listed_facts(self, used: set[int]) -> Iterator[Fact]:
        """The best, and for each node that a reply names, the best fact that leads to it."""
        kb, left = self._kb, set(used)
        for place, (fact, score, (node, _)) in enumerate(self.facts):
            if place < self._top or node in left:
                yield Fact(*kb.graph.triple(fact), kb.fact_text(fact), score, node in left)
                left.discard(node)

    def listed_entities(self, used: set[int]) -> Iterator[Entity]:
        kb, graph = self._kb, self._kb.graph
        near = {int(end) for node in self._ages for end in graph.ends(graph.facts_of(node))}
        near.update(self._ages)
        for place, (node, score, _) in enumerate(self.entities):
            if place < self._top or node in used:
                shared = [fact for fact in graph.facts_of(node) if graph.objects[fact] in near]
                why = [f"{kb.relation(f).label}: {kb.value(f)}" for f in shared[:MAX_REASONS]]
                yield Entity(graph.ids[node], kb.label(node), score, why, node in used)

    def _names(self, tokens: list[int]) -> list[int]:
        """Name tokens, and the names that the decoder has spelt out in word pieces."""
        lexicon, first = self._lexicon, self._lexicon.symbols.first
        names = [token for token in tokens if token >= first]
        for is_name, run in groupby(tokens, key=lambda token: token >= first):
            if not is_name:
                _, spelt = lexicon.mentions(lexicon.text(list(run)))
                names += (lexicon.symbols.name_token(*mention.nodes) for mention in spelt)
        return list(dict.fromkeys(names))


def _ranked(logits: Tensor, count: int) -> list[tuple[int, float]]:
    """The places and scores of one message's best."""
    best, places = logits[0].topk(min(count, logits.shape[1]))
    pairs = zip(places[best > MASKED].tolist(), best.sigmoid().tolist(), strict=False)
    return [(place, round(score, 4)) for place, score in pairs]


def _numbers(text: str) -> set[float]:
    found = (match[0].strip() for match in re.finditer(NUMBER, text, re.IGNORECASE))
    return {read_number(number).value for number in found if number.lower() not in _ARTICLES}

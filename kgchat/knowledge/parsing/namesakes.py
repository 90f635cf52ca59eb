"""Which of several records of one name a message means."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.names import key_of
from kgchat.knowledge.kb.quantities import quantity
from kgchat.knowledge.parsing.nouns import names_the_kb
from kgchat.knowledge.parsing.parse import Mention, overlap


def qualified(kb: KnowledgeBase, text: str, mentions: list[Mention]) -> list[Mention]:
    """Join "Dune (2021)", "the 1984 Dune" and "Lynch's Dune" into one mention of one record."""
    for name in [mention for mention in mentions if mention.is_record]:
        if name not in mentions:
            continue
        note = re.match(r" *[(（]([^()（）]+)[)）]", text[name.end :])
        labelled = text[name.start : name.end + (note.end() if note else 0)]
        nodes = [n for n in name.nodes if note and key_of(kb.label(n)) == key_of(labelled)]
        start, end = name.start, name.end
        if note and (nodes or (len(name.nodes) == 1 and quantity(note[1]))):
            end += note.end()
        elif len(name.nodes) > 1:
            for other in mentions:
                gap = text[min(name.end, other.end) : max(name.start, other.start)]
                near = len(gap) <= 9 and other is not name and not other.is_record
                if near and (nodes := holding(kb, name.nodes, other.nodes)):
                    # In "Did Lynch direct Dune?" the value still picks the record, but is a claim.
                    if not _is_claim(kb, gap, before=other.start < name.start):
                        start, end = min(start, other.start), max(end, other.end)
                    break
        joined = replace(name, start=start, end=end, nodes=tuple(nodes) or name.nodes)
        joined = replace(joined, doubtful=name.doubtful and end == name.end)
        mentions = [mention for mention in mentions if not overlap(mention, joined)] + [joined]
    return mentions


def _is_claim(kb: KnowledgeBase, gap: str, before: bool) -> bool:
    """By the words between a value and a name; `before` if the value comes first."""
    between = set(re.findall("[a-z]+", gap.lower()))
    if before:
        return not all(word in ("s", "version") or names_the_kb(kb, word) for word in between)
    return not between.isdisjoint(["a", "an", "is", "was", "star", "have"])


def holding(kb: KnowledgeBase, records: Sequence[int], values: Sequence[int]) -> list[int]:
    graph = kb.graph
    return [node for node in records if np.isin(graph.ends(graph.facts_of(node)), values).any()]

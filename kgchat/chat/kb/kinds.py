"""Whether the noun in "the cheapest piano" or "how many films" is what the KB's records are."""

import re
from collections.abc import Sequence

import numpy as np

from kgchat.chat.kb.plan import Beyond
from kgchat.knowledge.index import Embed
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.query import Condition
from kgchat.knowledge.parsing.nouns import names_the_kb, same_noun

ALIKE = 0.45  # the cosine from which a noun can be another word for the records
RELATED = 0.3
SHARED_BY_ALL = 0.9
_SAYS_NOTHING = re.compile(
    r"(data|kb|export|sheet|table|records?|names?|titles?|id|名[称字]|数据)\d*"
)


def of_kind(kb: KnowledgeBase, nouns: Sequence[str], embed: Embed, alone: bool) -> list[Condition]:
    """The condition that the nouns put, if any. `alone`: nothing else narrows the records."""
    graph = kb.graph
    records = np.flatnonzero(graph.out_degree)
    tables = sorted(set(graph.tables) - {""})
    meant = [t for noun in nouns for t in tables if len(tables) > 1 and same_noun(noun, t)]
    if meant:
        members = np.flatnonzero(np.array(graph.tables) == meant[0])
        if not alone and not graph.out_degree[members].any():
            raise Beyond  # "which actors", where only films have facts to filter by
        return [Condition(meant[0], members, np.zeros(0, int))]
    if any(not _fits(kb, noun, embed) for noun in nouns):
        raise Beyond
    commonest = kb.commonest_relations[0]
    if alone and len(np.unique(graph.subjects[commonest.facts])) < SHARED_BY_ALL * len(records):
        raise Beyond  # the records are of several kinds, and nothing says which are meant
    return []


def _fits(kb: KnowledgeBase, noun: str, embed: Embed) -> bool:
    if names_the_kb(kb, noun):
        return True
    graph = kb.graph
    own = [re.sub(r"[\W_]+", " ", name) for name in graph.nouns]
    own = [name for name in own if not _SAYS_NOTHING.fullmatch(name.lower())]
    values = [graph.names[node] for node in kb.neighbours.categories]
    columns = [relation.label for relation in kb.commonest_relations[:12]]
    records = [graph.names[node] for node in kb.neighbours.records[:4]]
    whole = ", ".join([*own, *columns, *values[:6], *records])
    cosines = embed([*own, *values, whole]) @ embed([noun])[0]
    as_kind = cosines[: len(own)].max(initial=0)
    as_value = cosines[len(own) : -1].max(initial=0)
    # "Piano" is near "instruments", but nearer "violin": it is a value that this KB lacks.
    if own and as_value > max(as_kind, ALIKE):
        return False
    return bool(as_kind > ALIKE or cosines[-1] > RELATED)

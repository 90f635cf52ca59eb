"""The knowledge base that goes with a dialogue."""

from collections.abc import Callable
from functools import cache

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.files import graph_of, read_kb


def own_kb(dialogue: Dialogue) -> KnowledgeBase | None:
    return KnowledgeBase(graph_of(dialogue.kb)) if dialogue.kb else None


def kb_loader(data_set: DataSet) -> Callable[[Dialogue], KnowledgeBase]:
    """A dialogue's own KB takes the place of its folder's."""

    @cache
    def shared() -> KnowledgeBase:
        if not data_set.kb_file:
            raise KgchatError(
                f"{data_set.folder} has `facts` or `entities` but no knowledge base. Add it to the "
                "folder as kb.json, kb.csv or kb.tsv."
            )
        return KnowledgeBase(read_kb([data_set.kb_file]))

    return lambda dialogue: own_kb(dialogue) or shared()

"""The entities that a dialogue's text names, by string match. Ids are compared in folded case."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from kgchat.data.dialogue import Dialogue
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing.linking import Spelt

# A name is a common word if replies bring it up in this many dialogues, and under this share of
# those label it: in that reply, or as the subject of any fact.
ENOUGH_DIALOGUES, MEANT_SHARE = 5, 0.2


class Mention(NamedTuple):
    start: int
    end: int
    key: str
    nodes: tuple[int, ...]


class Naming(NamedTuple):
    """The ids that one message has to do with."""

    known: set[str]  # named by it or before it, were it only as a common word
    spelt: set[str]  # named by it
    answers: set[str]  # of each of its facts, the end that was not asked about
    new: list[str]  # the other records that it brings up: its `entities`, where data has none


def mentions_in(
    kb: KnowledgeBase, message: str, common: Container[str] = ()
) -> tuple[str, list[Mention]]:
    """Longest names first. The text is the message, cut if it is very long."""
    spelt = Spelt.of(kb, message)
    free, found = [True] * len(spelt.words), []
    for first, last, nodes, _ in sorted(spelt.candidates, key=lambda c: c.first - c.last):
        start, end = spelt.span(first, last)
        key = "".join(word.key for word in spelt.words[first:last])
        is_title = spelt.text[start - 1 : start] + spelt.text[end : end + 1] == "《》"
        if all(free[first:last]) and (is_title or key not in common):
            free[first:last] = [False] * (last - first)
            found.append(Mention(start, end, key, nodes))
    return spelt.text, sorted(found)


def common_words(
    dialogues: Iterable[Dialogue], kb_of: Callable[[Dialogue], KnowledgeBase]
) -> set[str]:
    """The keys of the names that mostly mean no entity, like that of a film called "Hello"."""
    brought_up, meant = Counter[str](), Counter[str]()
    for dialogue in dialogues:
        kb, said = kb_of(dialogue), set[str]()
        subjects = [fact[0] for message in dialogue.messages for fact in message.facts or ()]
        for position, message in enumerate(dialogue.messages):
            objects = (fact[2] for fact in message.facts or ())
            labels = {id.casefold() for id in (*subjects, *objects, *(message.entities or ()))}
            for mention in mentions_in(kb, message.content or "")[1]:
                if position and message.is_reply and mention.key not in said:
                    brought_up[mention.key] += 1
                    meant[mention.key] += not labels.isdisjoint(_ids(kb, mention))
                said.add(mention.key)
    return {
        key
        for key, count in brought_up.items()
        if count >= ENOUGH_DIALOGUES and meant[key] < MEANT_SHARE * count
    }


def namings(dialogue: Dialogue, kb: KnowledgeBase, common: Container[str]) -> Iterator[Naming]:
    last_named, known = dict[str, int](), set[str]()
    for position, message in enumerate(dialogue.messages):
        text, mentions = mentions_in(kb, message.content or "", common)
        spelt, answers = {id for mention in mentions for id in _ids(kb, mention)}, set()
        for fact in message.facts or ():
            subject, _, value = map(str.casefold, fact)
            is_inverse = last_named.get(value, -1) > last_named.get(subject, -1)
            confirms = value in spelt and subject not in spelt
            answers.add(subject if is_inverse and not confirms else value)
        new = [
            min(records)
            for mention in mentions
            if _ids(kb, mention).isdisjoint([*last_named, *answers])
            if (records := _records(kb, mention, text[mention.start : mention.end]))
        ]
        _, every = mentions_in(kb, message.content or "")
        known = known.union(spelt, *(_ids(kb, mention) for mention in every))
        yield Naming(known, spelt, answers, list(dict.fromkeys(new)))
        last_named |= dict.fromkeys(spelt, position)


def _ids(kb: KnowledgeBase, mention: Mention) -> set[str]:
    return {kb.graph.ids[node].casefold() for node in mention.nodes}


def _records(kb: KnowledgeBase, mention: Mention, written: str) -> list[str]:
    """One word in lower case, as in "look up", is not the film Up."""
    is_plain = written.isalpha() and written.islower()
    return [
        kb.graph.ids[node]
        for node in mention.nodes
        if kb.is_record(node) and (not is_plain or written == kb.graph.names[node])
    ]

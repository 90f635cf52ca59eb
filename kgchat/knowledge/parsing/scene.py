"""A conversation as one turn sees it. All of it is recovered from the text of the messages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing.parse import Mention, Parse


@dataclass(frozen=True)
class Focus:
    """The latest mention of a node."""

    node: int
    mention: Mention
    age: int  # 0 in the last message
    place: int  # among its message's mentions
    own: bool  # it was said by the side that replies
    times: int


@dataclass(frozen=True, eq=False)
class Scene:
    kb: KnowledgeBase
    said: tuple[Parse, ...] = ()
    own: tuple[bool, ...] = ()  # for each message

    def after(self, parse: Parse, own: bool) -> "Scene":
        """The scene once this message is said."""
        mentions = tuple(
            self._settled(m) for m in parse.mentions if not (m.doubtful and self.focus)
        )
        if mentions != parse.mentions:
            parse = replace(parse, mentions=mentions)
        return Scene(self.kb, (*self.said, parse), (*self.own, own))

    def turned(self) -> "Scene":
        """As the other side sees it."""
        return replace(self, own=tuple(not own for own in self.own))

    @property
    def last(self) -> Parse:
        return self.said[-1] if self.said else Parse("")

    @cached_property
    def focus(self) -> list[Focus]:
        """Every node that was named, the latest first."""
        named = [
            (node, mention, age, place, own)
            for age, (parse, own) in enumerate(zip(self.said[::-1], self.own[::-1], strict=True))
            for place, mention in enumerate(_with_rivals(parse))
            for node in mention.nodes
        ]
        times = Counter(entry[0] for entry in named)
        latest = {entry[0]: entry for entry in reversed(named)}
        ordered = sorted(latest.values(), key=lambda entry: entry[2:4])
        return [Focus(*entry, times[entry[0]]) for entry in ordered]

    @cached_property
    def disliked(self) -> set[int]:
        """What the user last spoke of by refusing it."""
        verdicts = {
            node: mention.negated
            for parse, own in zip(self.said, self.own, strict=True)
            if not own
            for mention in parse.mentions
            for node in mention.nodes
        }
        return {node for node, negated in verdicts.items() if negated}

    def listed(self) -> list[int]:
        """The records that the last reply named, in its order."""
        replies = (parse for parse, own in zip(self.said[::-1], self.own[::-1], strict=True) if own)
        mentions = next(replies, Parse("")).mentions
        return list(dict.fromkeys(n for m in mentions for n in m.nodes if self.kb.is_record(n)))

    def _settled(self, mention: Mention) -> Mention:
        """Of namesakes, the one that was last spoken of alone."""
        if len(mention.nodes) > 1:
            for parse in reversed(self.said):
                named = {n for m in parse.mentions for n in m.nodes}.intersection(mention.nodes)
                if named:
                    return replace(mention, nodes=tuple(named)) if len(named) == 1 else mention
        return mention


def _with_rivals(parse: Parse) -> Sequence[Mention]:
    return [*parse.mentions, *(operator.rival for operator in parse.operators if operator.rival)]

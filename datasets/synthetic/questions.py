"""One user message at a time, with its labels."""

import re
from collections.abc import Callable

from domains import NAMED, Column
from marked import Marked, Unfit
from phrases import Phrases

from kgchat.knowledge.kb.schema import plain_words
from kgchat.knowledge.parsing.acts import SMALL_TALK
from kgchat.knowledge.words import terms


class Asker:
    def __init__(self, phrases: Phrases, frames: dict[str, list[str]]) -> None:
        self.p, self.frames, self.world = phrases, frames, phrases.world
        self.record: dict | None = None  # what "it" would mean
        self.value: tuple[Column, str] | None = None  # what "he" or "they" would mean
        self.listed = 0  # records in the last reply
        self.last_act = ""

    def ask(self) -> tuple[str, Marked]:
        """An act and its message."""
        after_list, after_pick = 5 * (self.listed > 1), 9 * (self.last_act == "recommend")
        kinds: list[tuple[float, str, Callable[[], Marked]]] = [
            (40, "lookup", self.lookup),
            (6, "lookup", self.foreign_lookup),
            (2.5 + 5 * bool(self.value), "lookup", self.lookup_of_value),
            (5, "lookup", self.lookup_of_text),
            (7, "lookup", self.link),
            (2, "verify", lambda: self.verify("link")),
            (1.5, "lookup", self.lookup_of_two),
            (1.5, "lookup", self.two_lookups),
            (10, "lookup", self.reverse),
            (12 * bool(self.value), "lookup", self.about_value),
            (9, "verify", self.verify),
            (1, "verify", self.verify_comparison),
            (8, "find", lambda: self.framed("find")),
            (1, "find", self.find_without),
            (1, "find", self.find_against_rival),
            (after_list, "find", lambda: self.framed("find_among", "extreme_among")),
            (7, "find", lambda: self.framed("extreme", conditions=0.25)),
            (2, "find", self.compare),
            (2.5, "find", self.lookup_of_group),
            (1.2, "find", lambda: self.of_column("values")),
            (6, "count", lambda: self.framed("count")),
            (2 + 3 * bool(self.value), "count", self.count_reverse),
            (after_list / 3, "count", lambda: self.framed("count_among")),
            (0.5, "count", lambda: self.of_column("values_count")),
            (1.5, "count", self.count_values),
            (3, "describe", lambda: self.framed("describe")),
            (0.5, "describe", lambda: self.p.fill(self.frames["describe"], e=self.person())),
            (2 * bool(self.record), "describe", lambda: self.framed("describe_more")),
            (2, "comment", lambda: self.framed("comment")),
            (4, "recommend", self.similar),
            (5, "recommend", lambda: self.framed("recommend", conditions=0.3)),
            (3.5, "recommend", self.dislike),
            (1, "recommend", lambda: self.framed("like_and_dislike")),
            (after_pick, "recommend", lambda: self.framed("recommend_more")),
            (6, "beyond", lambda: self.framed("beyond")),
            *((0.7, act, lambda act=act: self.framed(act)) for act in SMALL_TALK),
        ]
        while True:
            ((_, act, write),) = self.p.rng.choices(kinds, [kind[0] for kind in kinds])
            for _ in range(4):
                self.p.used, self.subject, self.column = [], None, None
                try:
                    return act, self._dressed(act, write())
                except Unfit:
                    continue

    def _dressed(self, act: str, message: Marked) -> Marked:
        p = self.p
        if act == "beyond":
            message.relations, message.operators = [], []
            if not message.names:  # general knowledge, whose names are not marked
                message.names = [(0, len(message.text), "unsure")]
        if act not in SMALL_TALK and act != "comment" and p.chance(0.1):
            message = p.fill(self.frames["wrap"], q=message)
        if p.chance(0.3) and len(message.text.lower()) == len(message.text):
            message.text = message.text.lower()
        elif p.chance(0.5):
            message.text = message.text[:1].upper()[:1] + message.text[1:]
        if p.chance(0.25):
            message.text = message.text.rstrip("?？.。!")
        elif p.chance(0.4) and message.text[-1:].isalnum() and act in ("lookup", "verify"):
            message.text += "?" if p.english else "？"
        if not message.text.strip():
            raise Unfit
        return message

    def about(self, frames: list[str], *columns: Column, same: float = 0.5, **slots) -> Marked:
        """A frame about one record: named, referred to, or unknown."""
        p, frame = self.p, self.p.pick(frames)
        if self.record and ("{e}" not in frame or p.chance(same)):
            record, frame = self.record, p.pronoun(frame, "e", self.world.domain["person"])
        elif "{e}" not in frame:
            raise Unfit
        else:
            record = p.stranger() if p.chance(0.06) else p.pick(self.world.records)
        self.subject = record if record in self.world.records else None
        message = p.fill([frame], e=lambda: p.record(record), **slots)
        message.relations += [
            (record["name"], c.header, False) for c in columns if c.header in record
        ]
        return message

    def slots(self, conditions: float = 0.6) -> dict:
        p = self.p
        return {
            "set": lambda: p.group(True, conditions),
            "one": lambda: p.group(False, conditions),
            "with": p.condition,
            "are": lambda: p.condition("are"),
            "best": lambda: p.ranking("least", "most"),
            "wins": lambda: p.ranking("has_least", "has_most"),
            "better": lambda: p.ranking("less", "more"),
            "taste": p.taste,
            "refused": lambda: p.taste().refused(),
            "v": self.person,
            "e2": lambda: p.record(p.pick(self.world.records)),
            "relation": lambda: p.noun_for(p.column()),
            "relations": lambda: p.noun_for(p.column(), many=True),
        }

    def framed(self, *keys: str, conditions: float = 0.6) -> Marked:
        frame = self.p.pick(self.frames[self.p.pick(list(keys))])
        if "{e}" in frame:
            return self.about([frame], same=0.2, **self.slots(conditions))
        self.subject = self.record if keys[0] == "describe_more" else None
        return self.p.fill([frame], **self.slots(conditions))

    def person(self) -> Marked:
        return self.p.value(self.p.column("person", "name", absent=0.03))

    def lookup_of_text(self) -> Marked:
        column = self.p.column("text", absent=0)
        return self.about(self.frames["about"] + column.spec["ask"], column)

    def link(self) -> Marked:
        """Both ways round, since only the wording tells them apart."""
        p = self.p
        if p.chance(0.5):
            return self.lookup("link")
        column = p.column("link", needs="reverse", absent=0.05)
        frame, name = p.pick(column.spec["reverse"]), p.pick(column.values)
        if self.record and p.chance(0.5):
            frame, name = p.pronoun(frame, "v", self.world.domain["person"]), self.record["name"]
        message = p.fill([frame], v=p.value(column, name))
        message.relations = p.value(column, name).relations
        return message

    def lookup(self, *types: str) -> Marked:
        self.column = column = self.p.column(*types, absent=0.22)
        if self.p.chance(0.7 if types else 0.82):
            return self.about(column.spec["ask"], column)
        frames = self.frames["lookup"] + 2 * self.frames["lookup_same"] * bool(self.record)
        return self.about(frames, column, same=0.3, relation=self.p.noun_for(column))

    def foreign_lookup(self) -> Marked:
        """A question from another domain, about nothing that this one holds."""
        other = self.p.pick(self.p.stock.relations)
        own = [column.spec for column in self.world.columns if column.present]
        dated = ("year", "date")
        if other["type"] == "text" or any(
            _words(spec) & _words(other) or (spec["type"] in dated and other["type"] in dated)
            for spec in own
        ):
            raise Unfit
        return self.about(other["ask"])

    def lookup_of_value(self) -> Marked:
        """ "When was he born?", of a director who has no record of his own."""
        p = self.p
        refers = self.value and self.value[0].type == "person" and p.chance(0.7)
        column, text = self.value if refers else (p.column("person", "name", absent=0), None)
        other = p.pick(p.stock.personal if column.type == "person" else p.stock.relations)
        if self.world.domain["person"] or other.get("many") or other["type"] in ("link", "text"):
            raise Unfit
        frame = p.pick(other["ask"])
        frame = p.pronoun(frame, "e", person=True) if refers else frame
        message = p.fill([frame], e=p.value(column, text))
        message.relations = []
        return message

    def lookup_of_two(self) -> Marked:
        p, column = self.p, self.p.column()
        pair = p.rng.sample(self.world.records, 2)
        joint = " and " if p.english else "和"
        frames = [f.replace("{e}", f"{{e}}{joint}{{e2}}") for f in column.spec["ask"][:3]]
        nouns = {
            "relation": lambda: p.noun_for(column),
            "relations": lambda: p.noun_for(column, True),
        }
        frames = p.pick([frames, self.frames["lookup_two"]])
        message = p.fill(frames, e=p.record(pair[0]), e2=p.record(pair[1]), **nouns)
        message.relations += [(r["name"], column.header, False) for r in pair if column.header in r]
        return message

    def two_lookups(self) -> Marked:
        p, columns = self.p, [self.p.column(absent=0), self.p.column(absent=0)]
        first, second = (p.pick(column.spec["ask"]).rstrip("?？.。") for column in columns)
        second = p.pronoun(second[0].lower() + second[1:], "e", self.world.domain["person"])
        return self.about([first + (" and " if p.english else "，") + second], *columns, same=0.2)

    def reverse(self) -> Marked:
        p, column = self.p, self.p.column(needs="reverse", absent=0.08)
        frame = p.pick(column.spec["reverse"]).replace("{e}", "{v}")
        text = p.pick(column.values)
        if not column.present and p.chance(0.7):  # a known name, in a role that the KB lacks
            text = p.pick(p.column(column.type, absent=0).values)
        return p.fill([frame], v=p.value(column, text))

    def about_value(self) -> Marked:
        """ "What else has he directed?", after a reply that named him."""
        p, (column, text) = self.p, self.value
        frames = p.pick([self.frames["lookup_others"], column.spec["reverse"]])
        frame = p.pick(frames)
        if p.chance(0.75):
            person = column.type == "person"
            frame = p.pronoun(frame, "v", person, company=not person)
        if frames is column.spec["reverse"] and p.chance(0.5):
            frame = re.sub(r"\b([Ww]hat|[Ww]ho) (?=d|h|is|was)", r"\1 else ", frame, count=1)
            frame = re.sub(r"\b([Ww]hich) ", r"\1 other ", frame, count=1).replace(
                "哪些", "哪些别的"
            )
        message = p.fill([frame], v=p.value(column, text))
        message.relations = [(text, column.header, True)]
        return message

    def count_reverse(self) -> Marked:
        p = self.p
        refers = self.value and p.chance(0.6)
        column, text = self.value if refers else (p.column(*NAMED, "link", needs="reverse"), None)
        asking = (
            r"\b([Ww]hich|[Ww]hat) (?=[a-z]+s )|^[Ww]ho (?=[a-z]+s )"
            if p.english
            else "哪些|哪几[部款个本]"
        )
        frames = [f for f in column.spec["reverse"] if re.search(asking, f)]
        if column.type in ("person", "name") and p.chance(0.4):
            frames = self.frames["count_others"]
        frame = re.sub(asking, "how many " if p.english else "多少{m}", p.pick(frames), count=1)
        value = p.value(column, text)
        if refers:
            frame = p.pronoun(frame, "v", column.type == "person", column.type != "person")
        message = p.fill([frame], v=value)
        message.relations = value.relations
        return message

    def verify(self, *types: str) -> Marked:
        p = self.p
        if not types and p.chance(0.4):
            message = self.about(self.frames["verify"], **self.slots(0.3))
            roles = [header for _, header, _ in message.relations]
            if self.subject:
                name = self.subject["name"]
                message.relations = [asked for asked in message.relations if asked[0]]
                message.relations += [(name, h, False) for h in roles if h in self.subject]
            return message
        if self.value and self.value[0].type == "person" and p.chance(0.5):
            column, text = self.value
            frames = [p.pronoun(frame, "v", person=True) for frame in column.spec["verify"]]
            message = self.about(frames, column, same=0)
            message.relations.append((text, column.header, True))
            return message
        self.column = column = p.column(*types, needs="verify", absent=0.12)
        # Often a person in another role, or a value of the record under discussion.
        source = (
            p.column("person", absent=0) if column.type == "person" and p.chance(0.3) else column
        )
        held = self.world.values_of(self.record, source) if self.record else []
        value = p.value(column, p.pick(held if held and p.chance(0.5) else source.values))
        return self.about(column.spec["verify"], column, same=0.4, v=value)

    def verify_comparison(self) -> Marked:
        return self.about(self.frames["verify_compare"], same=0.3, **self.slots())

    def find_without(self) -> Marked:
        condition = self.p.condition().refused()
        return self.p.fill(self.frames["find_without"], **self.slots(0.1) | {"with": condition})

    def find_against_rival(self) -> Marked:
        frames = ["Which {kinds} are {better} than {e}?", "anything {better} than {e}?"]
        frames += ["list {kinds} {better} than {e}", "what is {better} than {e}"]
        chinese = [
            "哪些{kinds}比{e}{better}？",
            "有比{e}{better}的吗",
            "比{e}{better}的{kinds}有哪些",
        ]
        message = self.about(frames if self.p.english else chinese, same=0.3, **self.slots())
        self.subject = None
        return message

    def compare(self) -> Marked:
        frame = self.p.pick(self.frames["compare"])
        return self.p.fill(
            [frame], e=self.p.record(self.p.pick(self.world.records)), **self.slots()
        )

    def lookup_of_group(self) -> Marked:
        """ "Who makes the cheapest sedan?", "the prices of red cars"."""
        p, column = self.p, self.p.column(absent=0.05)
        if column.type == "yes_no":
            raise Unfit
        if p.chance(0.6):
            frames = ["the {best} {one}"] if p.english else ["{best}{one}"]
            group = p.fill(frames, **self.slots(0.1))
        else:
            group = "the " * p.english + p.group(True)
            if not group.relations and not group.operators:
                raise Unfit
        message = p.fill(column.spec["ask"], e=group)
        message.relations += [(None, column.header, False)] * column.present
        return message

    def of_column(self, key: str) -> Marked:
        p, column = self.p, self.p.column(*NAMED, absent=0.15)
        nouns = {
            "relation": lambda: p.noun_for(column),
            "relations": lambda: p.noun_for(column, True),
        }
        message = p.fill(self.frames[key], **nouns)
        message.relations += [(None, column.header, False)] * column.present
        return message

    def count_values(self) -> Marked:
        p, column = self.p, self.p.column(*NAMED, absent=0.15)
        nouns = {
            "relation": lambda: p.noun_for(column),
            "relations": lambda: p.noun_for(column, True),
        }
        return self.about(self.frames["count_values"], column, **nouns)

    def similar(self) -> Marked:
        message = self.about(self.frames["similar"], same=0.4, **self.slots())
        self.subject = None
        return message

    def dislike(self) -> Marked:
        record = self.p.record(self.p.pick(self.world.records)).refused()
        return self.p.fill(self.frames["dislike"], taste=lambda: self.p.taste().refused(), e=record)


def _words(spec: dict) -> set[str]:
    return {term for header in spec["columns"] for term in terms(plain_words(header)[0])}

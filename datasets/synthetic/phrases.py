"""The pieces of a message: names as people type them, conditions, and noun phrases."""

import random
import re

from domains import NAMED, ORDERED, SUFFIXES, Column, Stock, World
from marked import Marked, Unfit, fill

from kgchat.chat.kb.phrasing import plural
from kgchat.knowledge.kb.schema import plain_words


class Phrases:
    def __init__(self, world: World, stock: Stock, rng: random.Random) -> None:
        self.world, self.stock, self.rng = world, stock, rng
        self.english = stock.language == "en"
        self.space = " " if self.english else ""
        nouns = sorted({*world.domain["kind"], *world.domain["kinds"]}, key=len, reverse=True)
        edge = r"\b" if self.english else ""
        self.kinds = re.compile(f"{edge}(?:{'|'.join(map(re.escape, nouns))}){edge}", re.I)
        self.used: list[Column] = []  # by the message being written

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: list):
        if not options:
            raise Unfit
        return self.rng.choice(options)

    def fill(self, frames: list[str], **slots) -> Marked:
        return fill(self.pick(frames), self.nouns() | slots, self.kinds)

    def nouns(self) -> dict:
        domain = self.world.domain
        return {
            "kind": lambda: Marked.tagged(self.pick(domain["kind"]), "kind"),
            "kinds": lambda: Marked.tagged(self.pick(domain["kinds"]), "kind"),
            "m": Marked(self.pick([domain.get("measure", ""), "个"])),
        }

    def column(self, *types: str, needs: str = "ask", absent: float = 0.1) -> Column:
        present = not self.chance(absent)
        options = [c for c in self.world.columns if c.spec.get(needs) and c not in self.used]
        chosen = self.pick(
            [c for c in options if c.present == present and (not types or c.type in types)]
        )
        self.used.append(chosen)
        return chosen

    def noun_for(self, column: Column, many: bool = False) -> Marked:
        header = column.header if self.chance(0.5) else self.pick(column.spec["columns"])
        noun = plain_words(header)[0]
        if re.search(r"(ed|\b(by|in|on|to|of|for))$", noun) or noun.isascii() != self.english:
            raise Unfit
        return Marked(plural(noun) if many else noun)

    def spelt(self, name: str) -> str:
        """With a slip, or cut to its last word, now and then."""
        if name.rpartition(" ")[2] in SUFFIXES and " " in name and self.chance(0.25):
            return name.rpartition(" ")[0]  # which one?
        if self.english and len(name) > 5 and name.replace(" ", "").isalpha():
            if self.chance(0.06):
                place = self.rng.randrange(1, len(name) - 2)
                slips = ("", name[place] * 2, self.rng.choice("aeikst"))
                return name[:place] + self.pick(slips) + name[place + 1 :]
            if self.chance(0.06) and len(name.split()[-1]) > 4:
                return name.split()[-1]
        return name

    def record(self, record: dict) -> Marked:
        name = Marked.tagged(self.spelt(record["name"]), "name")
        if self.world.domain["person"] or self.chance(0.75):
            return name
        if self.english:
            return self.fill(
                ["the {e}", "the {e}", "the {kind} {e}", '"{e}"', "the {e} {kind}"], e=name
            )
        return self.fill(["《{e}》", "{e}这{m}{kind}", "{kind}{e}", "“{e}”"], e=name)

    def stranger(self) -> dict:
        """A record that the KB lacks, often close in name to one that it has."""
        known = self.pick(self.world.records)["name"]
        sequel = known + self.space + self.pick(["2", "3", "II", "Pro", "Max", "500", "Plus"])
        swapped = self.pick(self.stock.names).split()[0] + " " + known.partition(" ")[2]
        value = self.pick(self.pick(self.world.columns).values or ["Spring"])[:20].title()
        titled = f"{self.stock.everyday_name(self.rng)} {self.pick(['of', 'in', 'and'])} {value}"
        sequel = self.pick([sequel, sequel, swapped.strip(), titled]) if self.english else sequel
        options = [
            sequel,
            self.pick(self.world.domain["names"]),
            self.pick(self.stock.names),
            sequel,
        ]
        name = self.pick([*options, self.stock.invented(self.rng)])
        if any(name.lower() in record["name"].lower() for record in self.world.records):
            raise Unfit
        return {"name": name}

    def value(self, column: Column, text: str | None = None, many: bool = False) -> Marked:
        text = text or self.pick(column.values)
        held = any(text in self.world.values_of(record, column) for record in self.world.records)
        typed = plural(text) if many and self.english and text.islower() else self.spelt(text)
        marked = Marked.tagged(typed, "name", *[(text, column.header, True)] * held)
        if column.type in ORDERED and not held and column.present:
            marked.operators.append((0, len(typed), column.header))
        return marked

    def operator(self, column: Column, marked: Marked) -> Marked:
        marked.operators += [(0, len(marked.text), column.header)] * column.present
        return marked

    def number(self, column: Column) -> Marked:
        found = re.search(r"\d[\d,]*(\.\d+)?", self.pick(column.values))
        if not found:
            raise Unfit
        value = float(found[0].replace(",", ""))
        if column.type == "year":
            return Marked(str(int(round(value, -self.rng.randint(0, 1)))))
        value = float(f"{value * self.rng.uniform(0.7, 1.4):.{self.rng.randint(1, 2)}g}")
        return Marked(f"{value:{',' * self.chance(0.2)}.12g}")

    def comparison(self, column: Column | None = None) -> Marked:
        column = column or self.column(*ORDERED, needs="below")
        frames = column.spec["below"] + column.spec.get("above", [])
        if self.chance(0.12):
            frames = ["with {relation} between {n} and {n}", "with {relation} of at least {n}"]
            frames += ["with {relation} over {n}", "with a {relation} of {n} or less"]
            frames = (
                frames if self.english else ["{relation}在{n}到{n}之间的", "{relation}至少{n}的"]
            )
        elif self.chance(0.25) and column.type == "year":
            decade = self.number(column).text[:3] + "0"
            frames = [f"from the {decade}s"] if self.english else [f"{decade}年代的"]
        slots = {"n": lambda: self.number(column), "relation": lambda: self.noun_for(column)}
        return self.operator(column, self.fill(frames, **slots))

    def condition(self, key: str = "with", value: Marked | None = None) -> Marked:
        """One that can follow the noun (`with`), or "which ones" (`are`)."""
        if key == "with" and self.chance(0.04):
            column = self.column("number")
            frames = ["with {v} {relation}", "with {relation} {v}", "with a {relation} of {v}"]
            frames = frames if self.english else ["{relation}是{v}的", "{relation}为{v}的"]
            return self.fill(frames, v=self.value(column), relation=self.noun_for(column))
        if self.chance(0.38):
            phrase = self.comparison()
            if key == "are" and phrase.text.split()[0] in ("that", "who", "whose", "with", "which"):
                raise Unfit
            return phrase if key == "with" else ("are " if self.english else "是") + phrase
        column = self.column(*NAMED, "yes_no", "year", needs=key, absent=0.06)
        if column.type != "yes_no":
            return self.fill(column.spec[key], v=self.value(column))
        phrase = self.fill(column.spec[key])
        phrase.names = [(0, len(phrase.text), "unsure")]
        phrase.relations += [(None, column.header, False)] * column.present
        return phrase

    def group(self, many: bool, conditions: float = 0.6) -> Marked:
        """ "Red sedans made in Japan under 500"."""
        head = self.nouns()["kinds" if many else "kind"]()
        for place in ("noun", "adjective"):
            options = [c for c in self.world.columns if c.spec.get("as") == place and c.present]
            if options and self.chance(0.35):
                self.used.append(column := self.pick(options))
                value = self.value(column, many=many and place == "noun")
                head = value if place == "noun" else value + self.space + head
                conditions *= 0.6
        for probability in (conditions, conditions / 4):
            if self.chance(probability):
                head = head + " " + self.condition() if self.english else self.condition() + head
        return head

    def ranking(self, *keys: str) -> Marked:
        key = self.pick(list(keys))
        column = self.column(*ORDERED, needs=key, absent=0.15)
        if self.chance(0.12) and key.startswith("has_"):
            frames = ["has the highest {relation}", "has the lowest {relation}"]
            frames = frames if self.english else ["{relation}最高", "{relation}最低"]
            return self.operator(column, self.fill(frames, relation=self.noun_for(column)))
        return self.operator(column, self.fill(column.spec[key]))

    def taste(self) -> Marked:
        return self.value(self.column("category", "person", absent=0.03))

    def pronoun(self, frame: str, slot: str, person: bool, company: bool = False) -> str:
        """The frame with a pronoun in place of the slot."""
        mark = f"{{{slot}}}"
        if not self.english:
            if not person and not company and self.chance(0.4):
                return re.sub(rf"{re.escape(mark)}的?", "", frame)
            options = (
                ["他", "她"]
                if person
                else ["他们", "这家"]
                if company
                else ["它", "这{m}", "这{m}{kind}"]
            )
            return frame.replace(mark, self.pick(options))
        things = [("it", "it", "its")] * 4 + [
            (w, w, f"{w}'s") for w in ("that one", "this {kind}", "that")
        ]
        forms = [("he", "him", "his"), ("she", "her", "her")] if person else things
        subject, other, owner = ("they", "them", "their") if company else self.pick(forms)
        before_subject = "is|was|does|did|has|will|would|can|if|whether|what|when|where|who|'s"
        leads = rf"(^|\b(?:{before_subject}) ){re.escape(mark)}"
        frame = frame.replace(f"{mark}'s", owner)
        return re.sub(leads, lambda match: match[1] + subject, frame, flags=re.I).replace(
            mark, other
        )

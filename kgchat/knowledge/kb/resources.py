"""RDF statements as entities with names, and facts that read like a table's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import EMPTY_FIELDS, clean
from kgchat.knowledge.kb.documents import MAX_DEPTH, too_deep
from kgchat.knowledge.kb.graph import GraphBuilder
from kgchat.knowledge.kb.shapes import NAMELESS, Statement

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_TYPE, _NIL = _RDF + "type", _RDF + "nil"
_STRUCTURE = re.compile(re.escape(_RDF) + r"(first|rest|value|_\d+)")  # of lists and wrapped values
_SCHEMA_CLASS = re.compile(r"http://www\.w3\.org/.*#(\w*(Property|Class)|Ontology|Restriction)")
_EMPTY_CLASS = re.compile(r"http://www\.w3\.org/.*#(NamedIndividual|Thing|Resource|Bag|Seq|Alt)")
_NAMING = ("preflabel", "label", "name", "title")  # best first
_ALIASING = ("altlabel", "alternatename", "nick")
_ALIAS = "also known as"
_ADDRESSES = frozenset(["url", "homepage", "website", "page", "image", "depiction", "link", "as"])
_NO_THING = re.compile(r"(mailto|tel):|https?://[^/]*/?$|.*\.(html?|pdf|jpe?g|png|svg)$")


def add_statements(statements: list[Statement], builder: GraphBuilder) -> None:
    resources = _Resources(statements, builder)
    for subject in resources.about:
        if resources.is_part(subject):
            continue
        if resources.is_schema(subject):
            builder.dropped["statements about the vocabulary"] += len(resources.about[subject])
        elif _is_blank(subject) and not resources.uses[subject] and subject not in resources.names:
            builder.dropped[NAMELESS] += 1
        else:
            node = resources.node(subject)
            for relation, end in resources.facts(subject):
                builder.add(node, relation, end)


class _Resources:
    def __init__(self, statements: list[Statement], builder: GraphBuilder) -> None:
        self._builder = builder
        self._language = _main_language(statements)
        self._nodes: dict[str, int] = {}
        self._predicates = {statement[1] for statement in statements}
        self.uses = Counter(end for _, _, end, language in statements if language is None)
        self.about: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            if statement[2]:
                self.about[statement[0]].append(statement)
            else:
                builder.dropped[EMPTY_FIELDS] += 1
        naming = {p: _NAMING.index(_key(p)) for p in self._predicates if _key(p) in _NAMING}
        self.names: dict[str, Statement] = {}
        for subject, own in self.about.items():
            if found := [s for s in own if s[1] in naming and s[3] is not None]:
                self.names[subject] = min(found, key=lambda s: (self._foreign(s), naming[s[1]]))
        self._classes = {s[2] for s in statements if s[1] == _TYPE}
        self._has_kinds = len({kind for s in self.about for kind in self._kinds(s)}) > 1
        self._relations = {predicate: self._relation(predicate) for predicate in self._predicates}

    def is_part(self, resource: str) -> bool:
        """A nameless blank node that belongs to one thing, like an address or a list."""
        return _is_blank(resource) and self.uses[resource] == 1 and resource not in self.names

    def is_schema(self, resource: str) -> bool:
        types = (s[2] for s in self.about[resource] if s[1] == _TYPE)
        known = resource in self._predicates or resource in self._classes
        return known or any(map(_SCHEMA_CLASS.fullmatch, types))

    def node(self, resource: str) -> int:
        if resource not in self._nodes:
            name = self._name(resource)
            table = next(iter(self._kinds(resource)), "records") if resource in self.about else ""
            id = name if _is_blank(resource) else resource
            self._nodes[resource] = self._builder.record(id, name, table)
            if table:
                self._builder.nouns.append(table)
        return self._nodes[resource]

    def facts(self, subject: str) -> Iterator[tuple[str, int | str]]:
        """Its parts' facts are its own, under joined names such as "address street"."""
        name = self._name(subject)
        stack = [("", 0, statement) for statement in self._wanted(subject)[::-1]]
        while stack:
            path, depth, (_, predicate, end, language) = stack.pop()
            relation = f"{path} {self._relations[predicate]}".strip()
            if depth > MAX_DEPTH:
                raise too_deep(f"The RDF resource {name}")
            if predicate == _TYPE:
                if self._has_kinds and not path and not _EMPTY_CLASS.fullmatch(end):
                    yield "type", self._name(end)
            elif language is None and self.is_part(end):
                depth += predicate != _RDF + "rest"
                stack += ((relation, depth, inner) for inner in self._wanted(end)[::-1])
            elif language is not None or _is_address(end, relation, end in self.about):
                if relation != _ALIAS or end != name:
                    yield relation or "value", end.removeprefix("mailto:")
            elif end != _NIL:
                yield relation or "member", self.node(end)

    def _wanted(self, subject: str) -> list[Statement]:
        """Of a text in several languages, one; its other names stay, since people may use them."""
        own = [s for s in self.about.get(subject, ()) if s is not self.names.get(subject)]
        if not any(map(self._foreign, own)):
            return own
        chosen: dict[str, str | None] = {}
        for _, predicate, _, language in sorted(own, key=self._foreign):
            chosen.setdefault(predicate, language)
        wanted = [
            s
            for s in own
            if not self._foreign(s) or s[3] == chosen[s[1]] or self._relations[s[1]] == _ALIAS
        ]
        self._builder.dropped.update(["texts in other languages"] * (len(own) - len(wanted)))
        return wanted

    def _foreign(self, statement: Statement) -> bool:
        return bool(statement[3]) and statement[3] != self._language

    def _kinds(self, resource: str) -> list[str]:
        types = [s[2] for s in self.about[resource] if s[1] == _TYPE]
        if not types or self.is_part(resource) or self.is_schema(resource):
            return []
        return [self._name(type) for type in types if not _EMPTY_CLASS.fullmatch(type)]

    def _name(self, resource: str) -> str:
        if resource in self.names:
            return self.names[resource][2]
        name = _local(resource).replace("_", " ").strip() or resource
        return name if " " in name else re.sub(r"(?<=[a-zß-ÿ]{2})(?=[A-Z][a-z])", " ", name)

    def _relation(self, predicate: str) -> str:
        if _STRUCTURE.fullmatch(predicate):
            return ""
        # Beside a label, a "title" may be a job's.
        if _key(predicate) in (*_NAMING[:-1], *_ALIASING):
            return _ALIAS
        # Wikidata labels a property under another address than the one that it is used by.
        labelled = predicate.replace("/prop/direct/", "/entity/")
        return self.names[labelled][2] if labelled in self.names else _local(predicate)


def _main_language(statements: list[Statement]) -> str:
    """The commonest, but one that kgchat speaks if that is half as common."""
    counts = Counter(statement[3] for statement in statements if statement[3])
    weights = {"en": 2.1, "zh": 2}
    return max(counts, key=lambda tag: counts[tag] * weights.get(tag or "", 1), default="") or ""


def _is_blank(resource: str) -> bool:
    return resource.startswith("_:")


def _is_address(resource: str, relation: str, described: bool) -> bool:
    """A web page or a mailbox is a value to be shown whole, and not a thing with a name."""
    return not described and bool(
        headers.topic(relation) in _ADDRESSES or _NO_THING.match(resource)
    )


@lru_cache(maxsize=4096)
def _local(address: str) -> str:
    """Its last part: "Blade_Runner" of "http://example.org/film/Blade_Runner#this"."""
    address = re.sub(r"#(this|id|me|it)$", "", address).rstrip("/#")
    return clean(unquote(re.split("[/#]" if "/" in address else "[:#]", address)[-1])) or address


def _key(predicate: str) -> str:
    return _local(predicate).lower()

"""Turtle, and N-Triples, which is a subset of it. An address is only a name: none is fetched."""

import re
from collections.abc import Iterator
from sys import intern

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from kgchat.errors import KgchatError
from kgchat.knowledge.kb.cells import text_of
from kgchat.knowledge.kb.shapes import Statement

_BOOLEAN = NamedNode("http://www.w3.org/2001/XMLSchema#boolean")
_YES_OR_NO = {"true": "yes", "1": "yes", "false": "no", "0": "no"}


def parse_rdf(text: str, source: str) -> Iterator[Statement]:
    """A blank node becomes "_:SOURCE#LABEL", since its label holds in one file only."""

    def resource(term: object) -> str:
        if isinstance(term, NamedNode):
            return intern(term.value)
        return f"_:{source}#{term.value}" if isinstance(term, BlankNode) else ""

    try:
        # Lenient: dumps are full of addresses with spaces, and a relative one needs no base.
        for quad in parse(text, RdfFormat.TURTLE, lenient=True):
            subject, predicate, end = resource(quad.subject), quad.predicate.value, quad.object
            if not isinstance(end, Literal):
                yield subject, intern(predicate), resource(end), None
                continue
            value = text_of(end.value)
            if value in _YES_OR_NO and end.datatype == _BOOLEAN:
                value = _YES_OR_NO[value]
            language = (end.language or "").partition("-")[0].lower()
            yield subject, intern(predicate), value, intern(language)
    except SyntaxError as error:
        cause = re.sub(r"^Parser error .*?: ", "", error.msg).partition("\n")[0][:120]
        raise KgchatError(
            f"{source}, line {error.lineno}: not valid RDF ({cause}). Correct it."
        ) from None
    except MemoryError:  # the parser's own limit on one term
        raise KgchatError(f"{source} has a value over 16 MB. Close its quote.") from None

import json
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from kb_helpers import links, named, read

from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.files import read_kb

PREFIXES = """@prefix : <http://example.org/> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def turtle(text):
    return read("a.ttl", PREFIXES + text)


def test_labels_name_entities_and_relations():
    graph = turtle(
        """:P57 a owl:ObjectProperty; rdfs:label "director"; rdfs:range :Person .
        :Q1 a :Film, owl:NamedIndividual; rdfs:label "Alien"; :P57 :Q2; :filmedIn :New_York .
        :Q2 a :Person; :name "Ridley Scott"; :birthPlace <http://example.org/S%C3%A3oPaulo> ."""
    )
    assert named(graph) == [
        ("Alien", "type", "Film"),
        ("Alien", "director", "Ridley Scott"),
        ("Alien", "filmedIn", "New York"),
        ("Ridley Scott", "type", "Person"),
        ("Ridley Scott", "birthPlace", "São Paulo"),
    ]
    assert graph.triple(1) == ("http://example.org/Q1", "director", "http://example.org/Q2")
    assert [table for table in graph.tables if table] == ["Film", "Person"]
    assert KnowledgeBase(graph).relations[3].label == "birth place"
    assert graph.dropped == {"statements about the vocabulary": 3}


def test_literals_stay_as_typed():
    graph = turtle(
        """:a :x 007, 1.10, 1e3, true, "1"^^xsd:integer, "0"^^xsd:boolean, "1979-05-25"^^xsd:date,
        "soon"^^xsd:date, "Al Ray, Bo Lee", "", <mailto:a@example.org>;
        :homepage <https://example.org/about> ."""
    )
    assert [value for _, _, value in named(graph)] == [
        *("007", "1.10", "1e3", "yes", "1", "no", "1979-05-25", "soon", "Al Ray, Bo Lee"),
        *("a@example.org", "https://example.org/about"),
    ]


def test_one_language_is_kept_and_other_names_are_aliases():
    graph = turtle(
        """:a rdfs:label "Der weiße Hai"@de, "Jaws"@en-GB; :genre "Grusel"@de, "horror"@en;
        :motto "Nie wieder"@de, "Plus jamais"@fr ."""
    )
    assert named(graph) == [
        ("Jaws", "also known as", "Der weiße Hai"),
        ("Jaws", "genre", "horror"),
        ("Jaws", "motto", "Nie wieder"),
    ]
    assert graph.dropped == {"texts in other languages": 2}


def test_blank_nodes():
    graph = turtle(
        """:Heat :studio [ :name "Warner"; :address [ :city "Burbank" ] ];
        :cast ( :Al_Pacino "Val Kilmer" ); :length [ rdf:value 170 ]; :tags () .
        [] :x "belongs to nothing" . _:a :x _:b . _:b :x _:a ."""
    )
    assert sorted(named(graph)) == [
        ("Heat", "cast", "Al Pacino"),
        ("Heat", "cast", "Val Kilmer"),
        ("Heat", "length", "170"),
        ("Heat", "studio", "Warner"),
        ("Warner", "address city", "Burbank"),
    ]
    long_list = " ".join(map(str, range(3000)))
    assert len(turtle(f":a :x ({long_list}) .")) == 3000


def test_addresses_join_files_and_blank_labels_do_not():
    Path("a.nt").write_text('<e:m1> <e:by> <e:p1> .\n<e:m1> <e:size> _:b .\n_:b <e:w> "1" .')
    Path("b.nt").write_text('<e:p1> <e:name> "Mann" .\n<e:p1> <e:size> _:b .\n_:b <e:h> "2" .')
    graph = read_kb([Path("a.nt"), Path("b.nt")])
    assert links(graph) == [("m1", "by", "Mann")]
    assert named(graph)[1:] == [("m1", "size w", "1"), ("Mann", "size h", "2")]


def test_nothing_is_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        here = f"http://127.0.0.1:{server.getsockname()[1]}"
        graph = turtle(
            f"""@base <{here}/> . <> a owl:Ontology; owl:imports <{here}/more.ttl> .
            <Alien> <year> "1979"^^<{here}/type> ."""
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert named(graph) == [("Alien", "year", "1979")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (':a :x "1" .\n:a :x ; .', "a.ttl, line 7: not valid RDF"),
        ('ex:a :x "1" .', "a.ttl, line 6: not valid RDF.*prefix ex"),
        (":a :x " + "[ :x " * 5000 + "1" + "]" * 5000 + ".", "nested over 40"),
        ("", "a.ttl holds no facts"),
    ],
    ids=["syntax", "prefix", "depth", "empty"],
)
def test_errors(text, message):
    with pytest.raises(KgchatError, match=message):
        turtle(text)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab \"'\\\n\t#<>@^é英", max_size=12).map("x{}y".format))
def test_any_literal_comes_back_whole(value):
    assert named(read("a.nt", f"<e:a> <e:b> {json.dumps(value)} .")) == [("a", "b", value)]

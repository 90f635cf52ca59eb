from pathlib import Path

from kgchat.knowledge.kb.description import FileDescription, TableDescription, describe


def test_how_files_were_understood():
    rows = [
        "Our stock",
        "",
        "ID;Name;Tags;Weight (kg);Maker",
        "1;Café;old, red;2;",
        "2;Desk;red;9;f1",
    ]
    Path("stock.csv").write_bytes("\r\n".join(rows).encode("utf-16"))
    Path("firms.json").write_text('[{"id": "f1", "name": "Acme", "city": "Washington, D.C."}]')
    Path("more.txt").write_text("Desk|made_of|oak")
    found = describe(map(Path, ["stock.csv", "firms.json", "more.txt"]))
    table = TableDescription("stock", 2, "ID", ["Name"], nested=False)
    assert found.files[0] == FileDescription(
        "stock.csv", "delimited", "UTF-16", "table", ";", ["Our stock"], [], [table]
    )
    assert [(file.shape, file.delimiter) for file in found.files[1:]] == [
        ("records", ""),
        ("triples", "|"),
    ]
    assert [(r.name, r.kind, r.unit, r.facts, r.split, r.links) for r in found.relations] == [
        ("Tags", "name", "", 3, True, False),
        ("Weight (kg)", "number", "kg", 2, False, False),
        ("Maker", "name", "", 1, False, True),
        ("city", "name", "", 1, False, False),
        ("made_of", "name", "", 1, False, False),
    ]
    assert (found.entities, found.facts, found.dropped) == (3, 8, {"empty fields": 1})
    assert found.sample_facts[0] == ("Café", "Tags", "old")

from pathlib import Path

import pytest

from kgchat.knowledge.kinds import is_kb


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "a|b|c", False),
        ("a.txt", "The tower is tall.\nIt has a lamp.", False),
        ("a.txt", "Alien|director|Scott\nAlien|year|1979", True),
        ("a.csv", "Name,Price\nCello,900", True),
        ("a.csv", "Our FAQ\n\nQuestion;Answer\nWhen?;At nine.", False),
        ("a.json", '[{"title": "Alien", "year": 1979, "plot": "A crew wakes."}]', True),
        ("a.json", '[{"name": "Bolt", "cost": 1, "text": "It deals damage."}]', True),
        ("a.json", '[["Alien", "year", 1979]]', True),
        ("a.json", '["The tower is tall.", "It has a lamp."]', False),
        ("a.jsonl", '{"title": "Tower", "text": "It is tall."}\n' * 2000, False),
        ("a.yaml", "- name: Cello\n  price: 900\n", True),
        ("a.yaml", "faq:\n  - q: When?\n    a: At nine.\n", False),
        ("a.yaml", "shop:\n  returns: You have 30 days.\n", False),
        ("a.TTL", "", True),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_is_told_by_its_suffix_and_its_start(name, text, expected, encoding):
    Path(name).write_text(text, encoding)
    assert is_kb(Path(name)) is expected


def test_folders_are_documents_and_a_missing_json_file_may_be_the_bundled_kb(tmp_path):
    assert not is_kb(tmp_path)
    assert is_kb(Path("movies.json"))

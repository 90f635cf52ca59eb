import subprocess
import sys

import pytest

from kgchat.chat.kb.check import fault
from kgchat.data.dialogue import read_dialogues
from kgchat.models.nkd.statement import FORMS, PLACEHOLDER, Item, Statement
from kgchat.paths import BUNDLED
from kgchat.settings import read_yaml

FOLDER = BUNDLED / "datasets" / "synthetic"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_form_has_templates_that_pass_the_check(language):
    templates = read_yaml(FOLDER / language / "replies.yaml")
    for form in FORMS:
        for template in templates[form]:
            template = template.replace("<items>", "<0>").replace("<first>", "<0>")
            template = template.replace("<rest>", "<1>")
            template = template.replace(
                "<either>", "<0> or <1>" if language == "en" else "<0>还是<1>"
            )
            names = PLACEHOLDER.findall(template)
            slots = {name: "x" for name in names if not name.isdigit()}
            items = tuple(Item("x", 1, 0) for name in names if name.isdigit())
            assert not fault(template, Statement(form, slots, items)), template


def test_the_valid_split_holds_out_whole_domains(tmp_path):
    command = [sys.executable, FOLDER / "generate.py", "zh", tmp_path, "--dialogues", "80"]
    subprocess.run(command, check=True)
    train, valid = (read_dialogues(tmp_path / f"{split}.jsonl") for split in ("train", "valid"))
    assert len(valid) == 4
    assert all(message.query for dialogue in train for message in dialogue.messages[1::2])
    assert {kind for d in valid for kind in d.kb}.isdisjoint(kind for d in train for kind in d.kb)

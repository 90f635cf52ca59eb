"""Small files in the shapes of WoW and Holl-E. Their text is model-written."""

import json
import tarfile
from pathlib import Path

from kgchat.data import holle, wow

PLOT = "Mara keeps the light at Fog Port. A storm cuts the cable!  She rows out\nalone. It ends."
REVIEW = "The Moon hangs over every scene. I found it slow. ... The score is lovely."


def wow_dialogue(wizard_first=False, length=6):
    turns = []
    for number in range(length):
        turn = {
            "speaker": "0_Wizard" if number % 2 != wizard_first else "1_Apprentice",
            "text": f"Otters eat {number} eels.",
            "retrieved_passages": [
                {f"After {number}": [f"Fetched with turn {number}."]},
                {"Otter": ["A second passage with the topic's title."]},
            ],
        }
        if "Wizard" in turn["speaker"]:
            turn["checked_sentence"] = {"chosen_Otter_1": f"Otters eat {number} eels at dusk."}
        turns.append(turn)
    passage = ["Otters swim.", *(f"Otters eat {number} eels at dusk." for number in range(6))]
    return {"chosen_topic": "Otter", "chosen_topic_passage": passage, "dialog": turns}


def write_wow(folder="raw", copies=1):
    """Each split has 2 dialogues, 12 turns and 5 labelled turns for each copy."""
    Path(folder).mkdir()
    for name in wow.SPLITS:
        Path(folder, name).write_text(json.dumps([wow_dialogue(), wow_dialogue(True)] * copies))
    return Path(folder)


def packed(folder):
    with tarfile.open(f"{folder}.tgz", "w:gz") as tar:
        tar.add(folder)
    return Path(f"{folder}.tgz")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def holle_dialogue(*replies, chat_id="ts_0", **documents):
    """A reply is (label, span), and the Nth says "Reply N"."""
    table = {
        "box_office": "$1,200,300",
        "awards": ["Gull Prize 1998 Best Score"],
        "taglines": ["", "Keep it burning."],
        "similar_movies": ["Moon", "Paper Bridge"],
        "kb_flat": "all of the above, in one string",
    }
    comments = ["I loved the boat. So tense.", "Too dark", "Too dark"]
    return {
        "chat_id": chat_id,
        "imdb_id": "tt0000001",
        "movie_name": "Fog Port",
        "chat": [text for n in range(len(replies)) for text in ("And then?", f"Reply {n}.")],
        "labels": [part for label, _ in replies for part in (4, label)],
        "spans": [part for _, span in replies for part in ("", span)],
        "documents": {"plot": PLOT, "review": REVIEW, "comments": comments, "fact_table": table}
        | documents,
    }


def write_holle(dialogues, references=None, folder="raw"):
    """As the download lays them out, with the files of the same names that are not to be read."""
    files = {f"main_data/{name}": dialogues for name in holle.SPLITS}
    files |= {f"raw_data/{name}": [{"query": "Not this one."}] for name in holle.SPLITS}
    if references is not None:
        files[f"experiment_data/{holle.REFERENCES}"] = references
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(json.dumps(content))
    return Path(folder)

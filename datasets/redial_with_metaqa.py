"""ReDial with its films described by MetaQA's KB, as a data set for `kgchat train`.

    python datasets/redial_with_metaqa.py REDIAL_FOLDER METAQA_FOLDER OUT

Diffusion must learn what shared credits and words are worth. ReDial publishes only titles and
years, and the plots and credits that circulate with it are not ours to train on.
"""

import argparse
import json
import shutil
from collections import defaultdict
from pathlib import Path

FIELDS = {"directed_by": "director", "written_by": "writer", "starred_actors": "star"}
FIELDS |= {"has_genre": "genre", "has_tags": "tags", "release_year": "years"}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("redial", "metaqa", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    described = defaultdict(lambda: defaultdict(list))
    for line in (arguments.metaqa / "kb.txt").read_text(encoding="utf-8").splitlines():
        title, relation, value = line.split("|")
        if relation in FIELDS:
            described[title.lower()][FIELDS[relation]].append(value)
    arguments.out.mkdir(parents=True, exist_ok=True)
    with (arguments.out / "kb.jsonl").open("w", encoding="utf-8") as kb:
        for line in (arguments.redial / "kb.jsonl").read_text(encoding="utf-8").splitlines():
            film = json.loads(line)
            record = {key: film[key] for key in ("id", "title", "year", "genre") if key in film}
            facts = dict(described[film["title"].lower()])
            if facts.pop("years", None) == [str(film.get("year"))]:
                # Many tags stand in for a plot, so that shared words get a weight too.
                if len(tags := facts.pop("tags", [])) > 5:
                    facts["keywords"] = f"It is tagged {' '.join(tags)}."
                record = facts | record
            print(json.dumps(record), file=kb)
    for split in ("train", "valid", "mentions"):
        shutil.copyfile(arguments.redial / f"{split}.jsonl.gz", arguments.out / f"{split}.jsonl.gz")


if __name__ == "__main__":
    main()

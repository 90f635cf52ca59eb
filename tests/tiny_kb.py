"""A small knowledge base, and dialogues over it that a tiny NKD can learn."""

import json
import random

import yaml
from tiny import ANIMALS, FOODS, write_jsonl

HOMES = ["river", "marsh", "wood"]
RECORDS = [
    {"id": f"a{n}", "name": animal, "year": 1990 + n, "food": food, "home": HOMES[n % 3]}
    for n, (animal, food) in enumerate(zip(ANIMALS, FOODS, strict=True))
]


def dialogue(seed):
    rng = random.Random(seed)
    record, relation = rng.choice(RECORDS), rng.choice(["food", "home"])
    asked = "What does the {} eat?" if relation == "food" else "Where does the {} live?"
    mate = next(r for r in RECORDS if r["home"] == record["home"] and r is not record)
    messages = [
        {"role": "user", "content": asked.format(record["name"])},
        {
            "role": "assistant",
            "content": f"The {relation} of {record['name']} is {record[relation]}.",
            "facts": [[record["id"], relation, record[relation]]],
            "query": {"act": "lookup", "relations": [[record["id"], relation, False]]},
        },
        {"role": "user", "content": "Anything like it?"},
        {
            "role": "assistant",
            "content": f"Try {mate['name']}.",
            "entities": [mate["id"]],
            "query": {"act": "recommend"},
        },
    ]
    return {"id": seed, "messages": messages}


def write_data_set(folder):
    for split, seeds in {"train": range(40), "valid": range(50, 56), "test": range(60, 66)}.items():
        write_jsonl(folder / f"{split}.jsonl", map(dialogue, seeds))
    (folder / "kb.json").write_text(json.dumps(RECORDS))
    talks = [dialogue(seed) for seed in range(40)]
    mentions = [
        {
            "id": d["id"],
            "entities": [d["messages"][1]["facts"][0][0], *d["messages"][3]["entities"]],
        }
        for d in talks
    ]
    write_jsonl(folder / "mentions.jsonl", mentions)
    return folder


def write_config(backbones):
    stage = {"batch_size": 8, "learning_rate": 0.01, "validations": 2, "epochs": 10}
    model = {
        "encoder": str(backbones / "embedder"),
        "adapter_rank": 4,
        "width": 32,
        "relation_names": 8,
    }
    config = {"model": model | {"vocabulary_size": 400, "reply_tokens": 24}}
    config |= dict.fromkeys(("linking", "matching", "diffusion", "response"), stage)
    (backbones / "tiny-nkd.yaml").write_text(yaml.safe_dump(config))
    return backbones / "tiny-nkd.yaml"

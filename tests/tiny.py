"""Backbones of a few thousand random weights, and dialogues that they can learn."""

import json
import random
import string

import torch
import transformers
import yaml
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

ANIMALS = ["otter", "heron", "badger", "newt", "stoat", "wren"]
FOODS = ["eels", "snails", "worms", "seeds", "moths", "berries"]


def dialogue(seed):
    rng = random.Random(seed)
    diets = list(zip(rng.sample(ANIMALS, 4), rng.sample(FOODS, 4), strict=True))
    pool = [
        {"title": a, "text": f"The {a} is shy. The {a} eats {food} at dusk."} for a, food in diets
    ]
    messages = [
        {"role": "user", "content": "hello"},
        {"role": "assistant", "content": "Hello there!", "evidence": []},
    ]
    for animal, food in rng.sample(diets, 2):
        messages += [
            {"role": "user", "content": f"What does the {animal} eat?"},
            {"role": "assistant", "content": f"The {animal} eats {food}.", "evidence": [food]},
        ]
    messages += [
        {"role": "user", "content": "Who won the cup?"},
        {"role": "assistant", "content": "I don't know.", "unanswerable": True},
    ]
    return {"id": seed, "pool": pool, "messages": messages}


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_data_set(folder):
    for split, seeds in {"train": range(24), "valid": range(30, 34), "test": range(40, 43)}.items():
        write_jsonl(folder / f"{split}.jsonl", map(dialogue, seeds))
    return folder


def write_config(folder):
    """The backbones, and a training config that names them."""
    torch.manual_seed(0)
    encoder = {
        "vocab_size": 400,
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    writer = transformers.T5Config(
        vocab_size=400,
        d_model=32,
        d_kv=8,
        d_ff=64,
        num_layers=2,
        num_heads=2,
        decoder_start_token_id=0,
    )
    backbones = {
        "embedder": transformers.BertModel(transformers.BertConfig(**encoder)),
        "reader": transformers.RobertaForQuestionAnswering(transformers.RobertaConfig(**encoder)),
        "writer": transformers.T5ForConditionalGeneration(writer),
    }
    for name, backbone in backbones.items():
        backbone.save_pretrained(folder / name)
        _tokenizer(for_t5=name == "writer").save(str(folder / name / "tokenizer.json"))
    stage = {"batch_size": 8, "learning_rate": 0.01, "validations": 2}
    config = {
        "model": {name: str(folder / name) for name in backbones}
        | {"adapter_rank": 4, "shortlist_width": 16, "latent_size": 4, "reply_tokens": 16},
        "shortlist": stage | {"epochs": 3},
        "knowledge": stage | {"epochs": 3},
        "response": stage | {"epochs": 4},
    }
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    return folder / "tiny.yaml"


def _tokenizer(for_t5):
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    if for_t5:
        special, alphabet = ["<pad>", "</s>", "<unk>"], list(string.ascii_letters + string.digits)
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
        )
        tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    else:
        special, alphabet = ["<s>", "<pad>", "</s>", "<unk>"], pre_tokenizers.ByteLevel.alphabet()
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.post_processor = processors.RobertaProcessing(
            ("</s>", 2), ("<s>", 0), True, False
        )
    texts = [message["content"] for seed in range(20) for message in dialogue(seed)["messages"]]
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([*texts, "is shy at dusk: question topic fact answer"], trainer)
    return tokenizer

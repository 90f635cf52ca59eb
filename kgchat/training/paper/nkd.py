"""The stage that trains the paper's NKD: the replies' likelihood, and losses on r^f and r^e.

Labels reach the two direct losses and nothing else. The decoder points at what was really
retrieved, in training as at test time.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue
from kgchat.data.knowledge import kb_loader
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.models.layers import MASKED
from kgchat.models.paper.nkd import PaperNkd
from kgchat.models.paper.nkd_lexicon import Lexicon
from kgchat.models.paper.nkd_symbols import UNKNOWN
from kgchat.progress import notice, with_estimate
from kgchat.runtime.torch_backend import best_device
from kgchat.training.config import PaperNkdTraining
from kgchat.training.corpus import Corpus, dialogue_corpus, validation_sample
from kgchat.training.nkd.matching import retrieval_loss
from kgchat.training.paper.nkd_examples import Example, ExampleMaker
from kgchat.training.paper.nkd_words import fit_lexicon
from kgchat.training.processes import on_main
from kgchat.training.store import Store
from kgchat.training.trainer import Figures, Stage, tensor


def prepare(
    data_sets: Sequence[DataSet], config: PaperNkdTraining, init: Path | None, folder: Path
) -> tuple[nn.Module, Iterator[Stage]]:
    dialogues = dialogue_corpus(data_sets, config.data, config.seed).used_by(config.joint)
    kb = _one_kb(data_sets, dialogues)
    if init:
        lexicon = Lexicon.load(init, config.model, kb)
    else:
        lexicon = fit_lexicon(config.model, kb, dialogues.train.values())
    model = PaperNkd(lexicon).to(best_device()).eval()

    def stages() -> Iterator[Stage]:
        """Lazily, so that nothing is written before the run has its folder."""
        on_main(lambda: lexicon.save(folder))
        examples = _examples(dialogues, lexicon, config)
        loss = partial(objective, model, config.joint.retrieval_weight)
        yield Stage("joint", model, config.joint, examples, lambda e: e.tokens.size, loss)

    return model, stages()


def objective(
    model: PaperNkd, retrieval_weight: float, examples: Sequence[Example], _: float
) -> tuple[Tensor, Figures]:
    """The mean loss of a dialogue. The figures are by reply, and count a label out of reach as a
    miss."""
    tokens, facts, mentioned, *targets = map(tensor, zip(*examples, strict=True))
    brief, retrieval, _memory = model(tokens, facts, mentioned)
    answered = targets[0]
    replies, right_facts, right_entities, labelled = (part[answered] for part in targets[1:])
    rows = answered[tokens[..., 0] != UNKNOWN]
    loss = nll = model.decoder.nll(model.embedding, brief.rows(rows), replies)
    figures = {"reply_nll": nll}
    if retrieval:
        fact_logits, entity_logits = retrieval.fact_logits[rows], retrieval.entity_logits[rows]
        reply, place = right_entities.nonzero(as_tuple=True)
        is_right = torch.zeros_like(entity_logits, dtype=torch.bool)
        is_right[reply, right_entities[reply, place] - model.retriever.records.start] = True
        fact_loss = _direct_loss(fact_logits, right_facts)
        entity_loss = _direct_loss(entity_logits, is_right)
        loss = nll + retrieval_weight * (fact_loss + entity_loss)

        has_facts, has_entities = (labelled > 0).unbind(1)
        best_is_right = right_facts.gather(1, fact_logits.argmax(1, keepdim=True))[:, 0]
        found = is_right.gather(1, retrieval.entities[rows]).sum(1)
        figures |= {
            "fact_loss": fact_loss,
            "entity_loss": entity_loss,
            "fact_accuracy": best_is_right[has_facts],
            "diffusion_recall": (found / labelled[:, 1])[has_entities].clamp(max=1),
        }
    return loss.sum() / len(examples), {"loss": loss} | figures


def _direct_loss(logits: Tensor, right: Tensor) -> Tensor:
    ranking, each = retrieval_loss(logits, right, (logits > MASKED).float())
    return ranking + each


def _one_kb(data_sets: Sequence[DataSet], dialogues: Corpus[Dialogue]) -> KnowledgeBase:
    files = {data_set.kb_file.read_bytes() for data_set in data_sets if data_set.kb_file}
    if len(files) > 1 or any(dialogue.kb for dialogue in dialogues.items()):
        raise KgchatError(
            "The paper's NKD has an embedding for each entity of one knowledge base, and this data "
            "has several. Give every folder the same kb file and no dialogue its own, or use the "
            "default preset."
        )
    with_kb = next((data_set for data_set in data_sets if data_set.kb_file), data_sets[0])
    return kb_loader(with_kb)(Dialogue(messages=[]))


def _examples(
    dialogues: Corpus[Dialogue], lexicon: Lexicon, config: PaperNkdTraining
) -> Corpus[Example]:
    def prepared(split: str, sets: Mapping[str, Store[Dialogue]]) -> dict[str, Store[Example]]:
        stores = {}
        for name, chosen in sets.items():
            trained = dialogues.train.get(name, chosen)
            maker = ExampleMaker(lexicon, any(m.entities for d in trained for m in d.messages))
            counts = Counter[str]()
            examples = maker.examples(with_estimate(chosen, f"Reading {name}/{split}"), counts)
            if store := Store.of(examples):
                stores[name] = store
            notice(
                f"{name}/{split}: " + "; ".join(f"{n:,} {what}" for what, n in (+counts).items())
            )
        return stores

    valid = {
        name: validation_sample(held_out, _replies, config.data.validation_turns, config.seed)
        for name, held_out in dialogues.valid.items()
    }
    return Corpus(prepared("train", dialogues.train), prepared("valid", valid))


def _replies(dialogue: Dialogue) -> int:
    return sum(message.is_reply for message in dialogue.messages[1:])

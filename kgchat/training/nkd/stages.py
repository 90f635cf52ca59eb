"""NKD's stages, in order."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from kgchat.chat.kb.steps import Stepper
from kgchat.models.nkd.comentions import Comentions
from kgchat.models.nkd.model import Nkd
from kgchat.models.nkd.vocabulary import Vocabulary
from kgchat.runtime.diffusion import EntityDiffuser
from kgchat.runtime.graphs import NkdGraphs
from kgchat.runtime.matching import Matcher
from kgchat.runtime.torch_backend import graphs_of
from kgchat.training.config import NkdTraining, StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.hardware import mixed_precision
from kgchat.training.nkd.corpus import KbDialogue, KbTurn, turns_of
from kgchat.training.nkd.diffusion import diffusion_stage, mentions_in
from kgchat.training.nkd.linking import linking_stage
from kgchat.training.nkd.matching import matching_stage
from kgchat.training.nkd.response import response_stage, wordings
from kgchat.training.trainer import Stage


def stages(
    model: Nkd, corpus: Corpus[KbDialogue], config: NkdTraining, init: Path | None, folder: Path
) -> Iterator[Stage]:
    """Lazily: each stage's examples depend on what the stages before it have learned."""
    graphs = NkdGraphs(*(mixed_precision()(graph) for graph in graphs_of(model).values()))
    matcher = Matcher(graphs, model.config)
    comentions, vocabulary = Comentions.load(init or folder), Vocabulary.load(init or folder)
    comentions.save(folder)
    vocabulary.save(folder)
    parsed = cache(lambda dialogues: list(turns_of(dialogues, matcher.parse)))

    def turns(stage: StageConfig, limit: int | None = None) -> Corpus[KbTurn]:
        return corpus.used_by(stage).each_set(lambda dialogues: parsed(tuple(dialogues[:limit])))

    if config.linking.epochs:
        yield linking_stage(model, matcher.tokens, corpus, config.linking)
    if config.matching.epochs:
        yield matching_stage(model, matcher, turns(config.matching), config.matching)
    if config.diffusion.epochs:
        if mentions := mentions_in(corpus):
            comentions = Comentions.fit(list(mentions.values()))
            comentions.save(folder)
        given = (graphs.diffuser, turns(config.diffusion), mentions, comentions)
        yield diffusion_stage(model, matcher, *given, config.diffusion)
    if config.response.epochs:
        diffuser = EntityDiffuser(graphs.diffuser, matcher.embed, comentions)
        prepare = partial(
            wordings,
            stepper=Stepper(matcher, diffuser, model.config.answer_above),
            context_turns=model.config.context_turns,
            supported_only=config.data.supported_replies_only,
        )
        worded = turns(config.response, config.response.dialogues).each_set(prepare)
        if not (init and vocabulary.is_trained):
            templates = (wording.template for items in worded.train.values() for wording in items)
            vocabulary = Vocabulary.fit(templates, model.config.vocabulary_size)
            vocabulary.save(folder)
        yield response_stage(model, vocabulary, worded, config.response)

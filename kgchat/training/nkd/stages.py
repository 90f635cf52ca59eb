"""NKD's stages, in order."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from kgchat.chat.kb.steps import Stepper
from kgchat.models.nkd.comentions import Comentions
from kgchat.models.nkd.model import Nkd
from kgchat.models.nkd.vocabulary import Vocabulary
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.checkpoint import WEIGHTS_FILE
from kgchat.runtime.diffusion import EntityDiffuser
from kgchat.runtime.graphs import NkdGraphs
from kgchat.runtime.matching import Matcher
from kgchat.runtime.torch_backend import graphs_of
from kgchat.training.config import NkdTraining
from kgchat.training.corpus import Corpus
from kgchat.training.hardware import mixed_precision
from kgchat.training.nkd.corpus import KbDialogue
from kgchat.training.nkd.diffusion import diffusion_stage, mentions_in
from kgchat.training.nkd.linking import linking_stage
from kgchat.training.nkd.matching import matching_stage
from kgchat.training.nkd.response import response_stage, wordings
from kgchat.training.processes import on_main
from kgchat.training.stored_embeddings import StoredEmbeddings
from kgchat.training.trainer import Stage


def stages(
    model: Nkd, corpus: Corpus[KbDialogue], config: NkdTraining, init: Path | None, folder: Path
) -> Iterator[Stage]:
    """Lazily: each stage's examples depend on what the stages before it have learned."""
    graphs = NkdGraphs(*(mixed_precision()(graph) for graph in graphs_of(model).values()))
    # A resumed run keeps what its finished stages have fitted.
    source = folder if (folder / WEIGHTS_FILE).exists() else init or folder
    comentions, vocabulary = Comentions.load(source), Vocabulary.load(source)
    on_main(lambda: comentions.save(folder))
    on_main(lambda: vocabulary.save(folder))

    def new_matcher() -> Matcher:
        """One for each stage, which then gets the same vectors whichever stages a resume skips."""
        matcher = Matcher(graphs, model.config)
        matcher.embed = StoredEmbeddings(graphs.embedder, load_tokenizer(model.config.encoder))
        return matcher

    if config.linking.epochs:
        yield linking_stage(model, new_matcher().tokens, corpus, config.linking)
    if config.matching.epochs:
        yield matching_stage(model, new_matcher(), corpus, config.matching)
    if config.diffusion.epochs:
        if mentions := mentions_in(corpus):
            comentions = Comentions.fit(list(mentions.values()))
            on_main(lambda: comentions.save(folder))
        given = (graphs.diffuser, corpus, mentions, comentions)
        yield diffusion_stage(model, new_matcher(), *given, config.diffusion)
    if config.response.epochs:
        matcher = new_matcher()
        diffuser = EntityDiffuser(graphs.diffuser, matcher.embed, comentions)
        prepare = partial(
            wordings,
            stepper=Stepper(matcher, diffuser, model.config.answer_above),
            context_turns=model.config.context_turns,
            supported_only=config.data.supported_replies_only,
        )
        capped = corpus.each_set(lambda _, dialogues: dialogues[: config.response.dialogues])
        worded = capped.used_by(config.response).expand_chunks(prepare, "Answering")
        if not (init and vocabulary.is_trained):
            templates = (wording.template for items in worded.train.values() for wording in items)
            vocabulary = Vocabulary.fit(templates, model.config.vocabulary_size)
            on_main(lambda: vocabulary.save(folder))
        yield response_stage(model, vocabulary, worded, config.response)

"""Learning a lexicon from the training dialogues: word pieces, and which names are what."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain, islice

from kgchat.data.dialogue import Dialogue
from kgchat.data.entities import common_words, mentions_in
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.models.nkd.vocabulary import Vocabulary
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.models.paper.nkd_lexicon import Lexicon
from kgchat.models.paper.nkd_symbols import Symbols
from kgchat.progress import notice

MESSAGES_FOR_PIECES = 200_000  # SentencePiece holds them in memory
MIN_USES = 2  # of a name that becomes a word; rarer ones teach the decoder to point


def fit_lexicon(
    config: PaperNkdConfig, kb: KnowledgeBase, data_sets: Collection[Iterable[Dialogue]]
) -> Lexicon:
    symbols = Symbols(kb, config.vocabulary_size)
    common = common_words(chain(*data_sets), lambda _: kb)
    names = Counter(
        symbols.name_token(*mention.nodes)
        for dialogue in chain(*data_sets)
        for message in dialogue.messages[1:]
        if message.is_reply
        for mention in mentions_in(kb, message.content or "", common)[1]
    )
    words = [token for token, count in names.most_common(config.entity_words) if count >= MIN_USES]
    notice(
        f"{len(symbols.nodes):,} entities and values, of which the decoder has {len(words):,} as "
        f"words; {len(common):,} names are read as common words"
    )
    return Lexicon(config, symbols, _word_pieces(config, data_sets), words, common)


def _word_pieces(config: PaperNkdConfig, data_sets: Collection[Iterable[Dialogue]]) -> Vocabulary:
    def texts(dialogues: Iterable[Dialogue]) -> Iterable[str]:
        said = (m.content for dialogue in dialogues for m in dialogue.messages if m.content)
        return islice(said, MESSAGES_FOR_PIECES // len(data_sets))

    try:
        return Vocabulary.fit(chain(*map(texts, data_sets)), config.vocabulary_size)
    except RuntimeError:
        raise KgchatError(
            f"{config.vocabulary_size} word pieces cannot hold the characters of these dialogues. "
            "Raise model.vocabulary_size."
        ) from None

"""Learning a lexicon from the training dialogues: word pieces, and which names are what."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain, islice

from kgchat.data.dialogue import Dialogue
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.models.nkd.vocabulary import Vocabulary
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.models.paper.nkd_lexicon import Lexicon
from kgchat.models.paper.nkd_symbols import Symbols, mentions_in
from kgchat.progress import notice
from kgchat.training.paper.nkd_examples import is_reply

MESSAGES_FOR_PIECES = 200_000  # SentencePiece holds them in memory
MIN_USES = 2  # of a name that becomes a word; rarer ones teach the decoder to point
# A name is a common word if replies bring it up in this many dialogues, and under this share of
# those label it: in that reply, or as the subject of any fact.
ENOUGH_DIALOGUES, MEANT_SHARE = 5, 0.2


def fit_lexicon(
    config: PaperNkdConfig, kb: KnowledgeBase, data_sets: Collection[Iterable[Dialogue]]
) -> Lexicon:
    symbols = Symbols(kb, config.vocabulary_size)
    brought_up, meant, uses = Counter[str](), Counter[str](), Counter[tuple[str, int]]()
    for dialogue in chain(*data_sets):
        said: set[str] = set()
        subjects = [fact[0] for message in dialogue.messages for fact in message.facts or ()]
        for position, message in enumerate(dialogue.messages):
            objects = (fact[2] for fact in message.facts or ())
            labels = {id.casefold() for id in (*subjects, *objects, *(message.entities or ()))}
            for mention in mentions_in(kb, message.content or "")[1]:
                key, nodes = mention.key, mention.nodes
                if position and is_reply(message):
                    uses[key, symbols.name_token(*nodes)] += 1
                    if key not in said:
                        brought_up[key] += 1
                        meant[key] += any(kb.graph.ids[node].casefold() in labels for node in nodes)
                said.add(key)
    common = {
        key
        for key, count in brought_up.items()
        if count >= ENOUGH_DIALOGUES and meant[key] < MEANT_SHARE * count
    }
    names = Counter[int]()
    for (key, token), count in uses.items():
        names[token] += count * (key not in common)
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

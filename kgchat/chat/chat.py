"""A conversation over the user's files."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Preview, Responder
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import MAX_MESSAGE_CHARS, Context, Utterance
from kgchat.errors import KgchatError
from kgchat.knowledge.documents import open_documents
from kgchat.progress import notice

if TYPE_CHECKING:
    from kgchat.knowledge.kb.base import KnowledgeBase

PathName = str | os.PathLike[str]
PathNames = PathName | Iterable[PathName] | None


class Chat:
    """A chat over documents (`pool`), knowledge bases (`kb`) or both. Each is a path or a list.

    >>> Chat(pool="handbook.md").say("How long do refunds take?").replies[0].text
    >>> Chat(kb="movies.json").say("Who directed Alien?").facts[0].text

    `samples` is the most replies in a turn (0 only quotes), and `top` the spans, facts and
    entities listed. `diverse` draws another span for each reply. With a `seed`, the same messages
    give the same turns. `checkpoint` may hold one folder for each model.
    """

    def __init__(
        self,
        pool: PathNames = None,
        *,
        kb: PathNames = None,
        checkpoint: PathNames = None,
        samples: int = 3,
        top: int = 3,
        seed: int | None = None,
        diverse: bool = False,
    ) -> None:
        self._options = TurnOptions(samples, top, seed, diverse)
        self.kb, self.documents = open_kb(_paths(kb)), open_documents(_paths(pool))
        if not self.kb and not self.documents:
            raise KgchatError("There is nothing to answer from. Give --pool FILE or --kb FILE.")
        self._responder = Responder(_paths(checkpoint))
        self._responder.prepare(self.kb, self.documents)
        self.history: list[Utterance] = []

    def say(self, text: str, preview: Preview | None = None) -> Turn:
        """The conversation goes on from the turn's first reply.

        `preview` is called with a document's evidence, before the replies are sampled.
        """
        said = Utterance("user", clean_message(text))
        context = Context((*self.history, said))
        turn = self._responder.respond(context, self.kb, self.documents, self._options, preview)
        self.history += [said, Utterance("assistant", turn.replies[0].text)]
        return turn

    def reset(self) -> None:
        self.history = []


def open_kb(paths: Sequence[Path]) -> "KnowledgeBase | None":
    if not paths:
        return None
    from kgchat.knowledge.kb.base import KnowledgeBase
    from kgchat.knowledge.kb.files import read_kb, summary

    graph = read_kb(paths)
    notice(f"{', '.join(path.name for path in paths)}: {summary(graph)}")
    return KnowledgeBase(graph)


def _paths(names: PathNames) -> list[Path]:
    return list(map(Path, [names] if isinstance(names, str | os.PathLike) else names or ()))


def clean_message(text: str) -> str:
    if not text.strip():
        raise KgchatError("The message is empty. Type a question.")
    if len(text) > MAX_MESSAGE_CHARS:
        raise KgchatError(f"The message is over {MAX_MESSAGE_CHARS:,} characters. Shorten it.")
    # Undecodable bytes from a shell arrive as lone surrogates, which tokenizers refuse.
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())

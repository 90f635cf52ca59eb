"""A conversation over the user's files."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from kgchat.chat.responder import Responder, TurnOptions
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import MAX_MESSAGE_CHARS, Context, Utterance
from kgchat.errors import KgchatError
from kgchat.knowledge.files import read_pool

PathName = str | os.PathLike[str]


class Chat:
    """A chat over text and Markdown files, or folders of them.

    >>> Chat(pool="handbook.md").say("How long do refunds take?").replies[0].text

    `samples` is the most replies in a turn (0 only quotes), and `top` the spans listed. `diverse`
    draws another span for each reply. With a `seed`, the same messages give the same turns.
    """

    def __init__(
        self,
        pool: PathName | Iterable[PathName],
        *,
        checkpoint: PathName | None = None,
        samples: int = 3,
        top: int = 3,
        seed: int | None = None,
        diverse: bool = False,
    ) -> None:
        self._options = TurnOptions(samples, top, seed, diverse)
        self.pool = read_pool(map(Path, [pool] if isinstance(pool, str | os.PathLike) else pool))
        if not self.pool:
            raise KgchatError("There is nothing to answer from. Give a pool: --pool FILE.")
        self._responder = Responder(Path(checkpoint) if checkpoint else None)
        self._responder.selector.index(self.pool)
        self.history: list[Utterance] = []

    def say(self, text: str) -> Turn:
        """The conversation goes on from the turn's first reply."""
        said = Utterance("user", clean_message(text))
        turn = self._responder.respond(Context((*self.history, said)), self.pool, self._options)
        self.history += [said, Utterance("assistant", turn.replies[0].text)]
        return turn

    def reset(self) -> None:
        self.history = []


def clean_message(text: str) -> str:
    if not text.strip():
        raise KgchatError("The message is empty. Type a question.")
    if len(text) > MAX_MESSAGE_CHARS:
        raise KgchatError(f"The message is over {MAX_MESSAGE_CHARS:,} characters. Shorten it.")
    # Undecodable bytes from a shell arrive as lone surrogates, which tokenizers refuse.
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())

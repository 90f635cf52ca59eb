"""The assistant's next message for each dialogue of a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kgchat.chat.responder import Responder, TurnOptions
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import read_dialogues
from kgchat.errors import KgchatError
from kgchat.knowledge.files import read_pool
from kgchat.knowledge.pool import pool_of
from kgchat.progress import notice


def answer_batch(
    file: Path, pool: Sequence[Path], checkpoint: Path | None, options: TurnOptions
) -> Iterator[Turn]:
    """A dialogue's own pool takes the place of the shared one."""
    dialogues, shared = read_dialogues(file), read_pool(pool)
    without = 0 if shared else sum(not dialogue.pool for dialogue in dialogues)
    if without == len(dialogues):
        raise KgchatError(f'No dialogue in {file} has a "pool". Add them, or give --pool FILE.')
    if without:
        notice(f"{without} of the dialogues have no pool, so their turns are `unknown`")
    responder = Responder(checkpoint)
    for dialogue in dialogues:
        yield responder.respond(dialogue.context(), pool_of(dialogue.pool or ()) or shared, options)

"""The assistant's next message for each dialogue of a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kgchat.chat.chat import open_kb
from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Responder
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import read_dialogues
from kgchat.data.knowledge import own_kb
from kgchat.errors import KgchatError
from kgchat.knowledge.files import read_pool
from kgchat.knowledge.pool import pool_of
from kgchat.progress import notice


def answer_batch(
    file: Path,
    kb: Sequence[Path],
    pool: Sequence[Path],
    checkpoints: Sequence[Path],
    options: TurnOptions,
) -> Iterator[Turn]:
    """A dialogue's own pool or KB takes the place of the shared one."""
    dialogues, shared_kb, shared_pool = read_dialogues(file), open_kb(kb), read_pool(pool)
    without = 0 if shared_kb or shared_pool else sum(not (d.pool or d.kb) for d in dialogues)
    if without == len(dialogues):
        raise KgchatError(
            f'No dialogue in {file} has a "pool". Add them, or give --pool FILE or --kb FILE.'
        )
    if without:
        notice(f"{without} of the dialogues have no pool, so their turns are `unknown`")
    responder = Responder(checkpoints)
    for dialogue in dialogues:
        knowledge = own_kb(dialogue) or shared_kb, pool_of(dialogue.pool or ()) or shared_pool
        yield responder.respond(dialogue.context(), *knowledge, options)

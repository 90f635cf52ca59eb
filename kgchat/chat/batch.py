"""The assistant's next message for each dialogue of a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kgchat.chat.chat import open_kb
from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Responder
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import Dialogue, read_dialogues
from kgchat.data.knowledge import own_kb
from kgchat.errors import KgchatError
from kgchat.knowledge.documents import Documents, open_documents
from kgchat.knowledge.pool import pool_of
from kgchat.progress import notice
from kgchat.runtime.workers import in_parallel


def answer_batch(
    file: Path,
    kb: Sequence[Path],
    pool: Sequence[Path],
    checkpoints: Sequence[Path],
    options: TurnOptions,
) -> Iterator[Turn]:
    """A dialogue's own pool or KB takes the place of the shared one."""
    dialogues, shared_kb, documents = read_dialogues(file), open_kb(kb), open_documents(pool)
    without = 0 if shared_kb or documents else sum(not (d.pool or d.kb) for d in dialogues)
    if without == len(dialogues):
        raise KgchatError(
            f'No dialogue in {file} has a "pool". Add them, or give --pool FILE or --kb FILE.'
        )
    if without:
        notice(f"{without} of the dialogues have no pool, so their turns are `unknown`")
    responder = Responder(checkpoints)

    def answer(dialogue: Dialogue) -> Turn:
        read = Documents(pool_of(dialogue.pool or ())) or documents
        return responder.respond(dialogue.context(), own_kb(dialogue) or shared_kb, read, options)

    # A KB's turns build on the cached turns before them, so they go one at a time.
    has_kb = shared_kb or any(dialogue.kb for dialogue in dialogues)
    yield from map(answer, dialogues) if has_kb else in_parallel(answer, dialogues)

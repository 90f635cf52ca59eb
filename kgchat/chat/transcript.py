"""A conversation's messages, and its file: one dialogue, with its knowledge and labels."""

import json
import os
import secrets
import time
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from kgchat.cache import file_digest
from kgchat.chat.answer import Answer, Rows, keyed
from kgchat.data.dialogue import MAX_MESSAGE_CHARS, Dialogue, Message, Utterance
from kgchat.errors import KgchatError, first_problem
from kgchat.knowledge.decoding import read_text
from kgchat.knowledge.pool import Passage
from kgchat.paths import replacing

FORMAT = 1
MAX_MEGABYTES = 200


class Sources(BaseModel, frozen=True):
    """The paths that a chat was given."""

    kb: tuple[Path, ...] = ()
    pool: tuple[Path, ...] = ()
    checkpoint: tuple[Path, ...] = ()


class _Versioned(BaseModel):
    format: int


class _SavedChat(Dialogue, _Versioned):
    sources: Sources
    kb: dict[str, list[Any]] | None = None


class NotThisChat(KgchatError):
    """Saving there would destroy something else."""


class Transcript:
    def __init__(self) -> None:
        self.id = new_id()
        self.history: list[Utterance] = []
        self.answers: dict[int, Answer] = {}  # by place in the history
        self.resumed: dict[int, Message] = {}  # the same, for what was read from a file
        self._doubted: set[int] = set()  # refusals there may not hold for the present KB
        self._resumed_pool: tuple[Passage, ...] = ()
        self._resumed_rows: Rows = {}
        self._files: dict[Path, str] = {}  # each with its digest, as this chat last saw it

    @classmethod
    def read(cls, path: Path) -> tuple[Self, Sources]:
        digest, text = file_digest(path), read_text(path, MAX_MEGABYTES)
        try:
            if _Versioned.model_validate_json(text).format > FORMAT:
                raise KgchatError(f"{path} was saved by a newer kgchat. Upgrade kgchat.")
            saved = _SavedChat.model_validate_json(text)
        except ValidationError as error:
            raise KgchatError(
                f"{path} is not one saved chat ({first_problem(error)}). Give a file from /save."
            ) from None
        transcript = cls()
        transcript.id = str(saved.id or transcript.id)
        transcript.history = list(saved.context().utterances)
        transcript._files[path.resolve()] = digest
        transcript._resumed_pool = saved.pool or ()
        for place, message in enumerate(saved.messages):
            if message.pool is None and (message.unanswerable or message.evidence is not None):
                message.pool = transcript._resumed_pool
            transcript.resumed[place] = message
        for table, rows in (saved.kb or {}).items():
            transcript._resumed_rows |= keyed(table, rows)
        return transcript, saved.sources

    def put(self, answer: Answer) -> None:
        """It follows its own context, and so replaces an earlier answer to that message."""
        said = answer.found.context.utterances
        self.history[:] = [*said, Utterance("assistant", answer.reply.text)]
        earlier = self.answers.get(len(said))
        if not earlier or earlier.found.kb is not answer.found.kb:
            self._doubted.discard(len(said))
        self.answers[len(said)] = answer

    def doubt_refusals(self) -> None:
        """A dialogue has one KB, and a new one may hold what the old one lacked."""
        self._doubted.update(range(len(self.history)))

    def cut(self, length: int) -> None:
        for place in range(length, len(self.history)):
            self.answers.pop(place, None)
            self.resumed.pop(place, None)
        del self.history[length:]

    def write(self, path: Path, sources: Sources) -> None:
        """Over a file only if it is still as this chat read or wrote it."""
        target = Path(os.path.realpath(path))
        is_new = not os.path.lexists(target)
        if not (is_new or (target in self._files and self._files[target] == file_digest(target))):
            raise NotThisChat(f"{path} holds something other than this chat. Give another name.")
        dialogue = self._dialogue(sources).model_dump(exclude_defaults=True)
        line = json.dumps(dialogue, ensure_ascii=False, default=os.fspath) + "\n"
        try:
            make_private_folder(target.parent)
            with replacing(target) as scratch:
                scratch.touch(0o600, exist_ok=False)
                scratch.write_text(line, encoding="utf-8", errors="replace")
                digest = file_digest(scratch)
                if is_new:  # of two chats that want one name, the second fails here
                    target.touch(0o600, exist_ok=False)
        except OSError as error:
            raise KgchatError(
                f"Cannot write {path} ({error.strerror}). Save the chat in another folder."
            ) from error
        self._files[target] = digest

    def _dialogue(self, sources: Sources) -> _SavedChat:
        """Its pool is the last turn's. Another turn carries its own only where that differs."""
        pool, rows = self._resumed_pool, dict(self._resumed_rows)
        for answer in self.answers.values():
            pool = answer.passages
            rows |= answer.rows
        kb: dict[str, list[Any]] = {}
        for (table, _), row in rows.items():
            kb.setdefault(table, []).append(row)
        messages = [self._message(place, pool) for place in range(len(self.history))]
        knowledge: dict[str, Any] = {"pool": pool or None, "kb": kb or None, "sources": sources}
        return _SavedChat(format=FORMAT, id=self.id, messages=messages, **knowledge)

    def _message(self, place: int, pool: tuple[Passage, ...]) -> Message:
        (role, text), answer = self.history[place], self.answers.get(place)
        labels = answer.labels if answer else self.resumed.get(place)
        changes: dict[str, Any] = {"content": text[:MAX_MESSAGE_CHARS]}
        if not labels or (labels.unanswerable and place in self._doubted):
            return Message(role=role, **changes)
        return labels.model_copy(update=changes | ({"pool": None} if labels.pool == pool else {}))


def new_id() -> str:
    return f"chat-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def make_private_folder(folder: Path) -> None:
    """`mkdir(parents=True)` would give its mode to the last one alone."""
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(0o700, exist_ok=True)

"""What a chat in a terminal keeps unasked: its messages as history, and itself for --resume."""

from contextlib import suppress
from pathlib import Path

from kgchat.chat.chat import Chat
from kgchat.chat.transcript import NotThisChat, make_private_folder, new_id
from kgchat.errors import KgchatError
from kgchat.paths import home
from kgchat.progress import notice

CHATS, HISTORY = "chat-*.jsonl", "history"


def chats_folder() -> Path:
    return home() / "chats"


def history_file() -> Path:
    """It is made here, so that it is private from its first byte."""
    make_private_folder(chats_folder())
    path = chats_folder() / HISTORY
    path.touch(0o600)
    return path


def kept_files() -> list[Path]:
    return [*chats_folder().glob(CHATS), *chats_folder().glob(HISTORY)]


def last_chat() -> Path:
    if kept := list(chats_folder().glob(CHATS)):
        return max(kept, key=lambda file: file.stat().st_mtime_ns)
    raise KgchatError("No chat has been kept yet. Leave out --resume, or name a file from /save.")


class Keeper:
    """Each conversation has its own file, so two REPLs never write over each other."""

    def __init__(self, resumed: Path | None) -> None:
        self.file = resumed if resumed and resumed.parent == chats_folder() else None
        self._failed = False

    def keep(self, chat: Chat) -> None:
        try:
            if self.file:
                with suppress(NotThisChat):  # another REPL has gone on with it, so this one forks
                    chat.save(self.file)
                    return
            if chat.history:
                self.file = chat.save(chats_folder() / f"{new_id()}.jsonl")
        except KgchatError as error:
            if not self._failed:
                notice(f"This chat is not being kept. {error}", "yellow")
            self._failed = True

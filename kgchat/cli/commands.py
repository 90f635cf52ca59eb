"""The REPL's commands. One table drives dispatch, help and completion."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from kgchat.chat.chat import Chat
from kgchat.chat.options import SETTINGS
from kgchat.chat.turn import Turn
from kgchat.cli.keeping import Keeper
from kgchat.cli.views import ACCENT, Screen, cut, rows, section
from kgchat.errors import KgchatError
from kgchat.progress import literal, notice

NEAR = 0.7  # how alike a word and a command are when one is a slip for the other
MAX_FILES_NAMED = 20
LOAD_FLAGS = ("--kb", "--pool", "--only")
# What other chat programs call a command, so that the hint names ours.
ELSEWHERE = {
    "/exit": "/quit",
    "/bye": "/quit",
    "/clear": "/reset",
    "/new": "/reset",
    "/retry": "/again",
}
KEYS = {
    "Tab": "Complete a command, a path or a name in the KB",
    "Up, Ctrl-R": "Recall or search earlier messages",
    "Alt-Enter": "Start a new line. A paste is one message",
    "Ctrl-C": "Cancel the line or the turn",
    "//text": "Send a message that starts like a command",
}


@dataclass
class Session:
    chat: Chat
    as_json: bool
    on_sample: bool  # the bundled KB stands in for the user's own, until /load
    keeper: Keeper | None
    saved_as: str = ""
    done: bool = False

    @property
    def screen(self) -> Screen:
        """With --json, stdout holds turns alone."""
        return Screen.on(sys.stderr if self.as_json else sys.stdout)


Outcome = Turn | str | list[RenderableType] | None  # a turn, a short notice or a report


class Command(NamedTuple):
    arguments: str  # as /help shows them. Completion goes by their first word
    help: str
    run: Callable[[Session, str], Outcome]


def _help(_: Session, __: str) -> Outcome:
    usages = {f"{name} {command.arguments}": command.help for name, command in COMMANDS.items()}
    width = max(map(len, usages))
    return [
        section(
            heading, rows((Text(key.ljust(width), ACCENT), Text(h)) for key, h in table.items())
        )
        for heading, table in (("Commands", usages), ("Keys", KEYS))
    ]


def _load(session: Session, text: str) -> Outcome:
    given: dict[str, list[str]] = {"": [], "--kb": [], "--pool": []}
    words, kind = split_paths(text), ""
    for word in words:
        if word in given:
            kind = word
        elif word != "--only":
            given[kind].append(word)
    if not any(given.values()):
        raise KgchatError("There is nothing to load. Give a file or a folder: /load PATH")
    chat, only = session.chat, session.on_sample or "--only" in words
    before = chat.documents
    chat.load(given[""], kb=given["--kb"], pool=given["--pool"], only=only)
    session.on_sample = False
    if chat.documents and chat.documents is not before:
        notice(documents_summary(chat))
    return "/again answers the last message with it." if chat.history else "Ask about it."


def _sources(session: Session, _: str) -> Outcome:
    from kgchat.knowledge.kb.files import summary

    chat, blocks = session.chat, {}
    if chat.kb:
        relations = ", ".join(relation.label for relation in chat.kb.commonest_relations)
        blocks["Knowledge base"] = [*chat.sources.kb, summary(chat.kb.graph), cut(relations, 400)]
    if chat.documents:
        names = chat.documents.names
        more = f" and {len(names) - MAX_FILES_NAMED:,} more" * (len(names) > MAX_FILES_NAMED)
        listed = ", ".join(names[:MAX_FILES_NAMED]) + more
        blocks["Documents"] = [*chat.sources.pool, f"{len(chat.documents):,} sentences in {listed}"]
    blocks["Checkpoints"] = [*chat.sources.checkpoint] or ["the shipped ones"]
    if session.keeper and session.keeper.file:
        blocks["This chat is kept in"] = [session.keeper.file]
    return [
        section(heading, rows(([literal(str(line))] for line in lines), fixed=0))
        for heading, lines in blocks.items()
    ]


def _why(session: Session, _: str) -> Outcome:
    from kgchat.cli.why_view import why_view

    return list(why_view(session.chat.why(), session.screen))


def _again(session: Session, _: str) -> Outcome:
    before, turn = session.chat.last_turn, session.chat.again()
    if before and {reply.text for reply in turn.replies} <= {r.text for r in before.replies}:
        notice("The new samples gave no other wording.")
    return turn


def _pick(session: Session, text: str) -> Outcome:
    return f"Going on from: {session.chat.pick(_number(text, '/pick')).text}"


def _set(session: Session, text: str) -> Outcome:
    chat, words = session.chat, text.lower().replace("=", " ").split()
    if len(words) % 2:
        raise KgchatError("A setting needs a name and a value. Try: /set samples 5")
    chat.set(**dict(zip(words[::2], words[1::2], strict=True)))
    spelt = {"True": "on", "False": "off", "None": "none"}
    values = {name: spelt.get(v := str(getattr(chat.options, name)), v) for name in SETTINGS}
    if words:
        return "; ".join(f"{name} is {values[name]}" for name in words[::2]) + "."
    cells = ((Text(n, ACCENT), Text(values[n]), Text(h, "dim")) for n, h in SETTINGS.items())
    return [rows(cells, fixed=2)]


def _reset(session: Session, _: str) -> Outcome:
    session.chat.reset()
    session.saved_as, session.keeper = "", session.keeper and Keeper(None)
    return "Started a new conversation."


def _save(session: Session, text: str) -> Outcome:
    if not session.chat.history:
        raise KgchatError("There is nothing to save yet. Ask something first.")
    words = split_paths(text)
    name = words[0] if len(words) == 1 else text or session.saved_as or "."
    session.saved_as = str(session.chat.save(name))
    return f"Saved as {session.saved_as}."


def _quit(session: Session, _: str) -> Outcome:
    session.done = True
    return None


COMMANDS = {
    "/help": Command("", "List the commands and keys", _help),
    "/load": Command("PATH...", "Add documents or a KB; --only drops the rest", _load),
    "/sources": Command("", "Show what is loaded", _sources),
    "/why": Command("", "Show the scores, paths and copied tokens", _why),
    "/again": Command("", "Sample new replies", _again),
    "/diverse": Command("", "Draw another span for each reply", lambda s, _: s.chat.diverse()),
    "/pick": Command("N", "Go on from reply N", _pick),
    "/use": Command("N", "Answer from evidence N", lambda s, n: s.chat.use(_number(n, "/use"))),
    "/set": Command("[NAME VALUE]", "Show or change a setting", _set),
    "/undo": Command("", "Take back the last turn", lambda s, _: f"Undid: {cut(s.chat.undo())}"),
    "/reset": Command("", "Start a new conversation", _reset),
    "/save": Command("[PATH]", "Save the chat, to resume or train on", _save),
    "/quit": Command("", "Leave, as Ctrl-D does", _quit),
}


def command_in(line: str, typed: bool) -> tuple[Command, str] | None:
    """With its argument; None for a message, which may start with a path or a slash."""
    parts = re.fullmatch(r"(/[A-Za-z]+|/\??)(?:[ \t]+(.*))?", line)
    if not parts:
        return None
    name, argument = parts[1].lower(), parts[2] or ""
    if command := COMMANDS.get("/help" if line in ("/", "/?") else name):
        if argument and not command.arguments:
            raise KgchatError(f"{name} takes no argument. To send this line, start it with //.")
        return command, argument
    nearest = ELSEWHERE.get(name) or max(COMMANDS, key=lambda known: _likeness(name, known))
    is_slip = _likeness(name, nearest) >= NEAR or (typed and not argument)
    if is_slip and len(name) > 1 and not Path(parts[1]).exists():
        raise KgchatError(
            f"There is no command {name}. Did you mean {nearest}? To send it, start with //."
        )
    return None


def documents_summary(chat: Chat) -> str:
    files = chat.documents.names
    origin = ", ".join(files) if len(files) <= 3 else f"{len(files):,} files"
    return f"{origin}: {len(chat.documents):,} sentences"


def split_paths(text: str) -> list[str]:
    """As a shell would, unless the whole text names a file or its quotes do not pair."""
    if not text or os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return [text] if text else []
    try:
        return shlex.split(text.replace(os.sep, "/"))
    except ValueError:
        return [text]


def _likeness(typed: str, known: str) -> float:
    ratio = SequenceMatcher(None, typed[1:], known[1:]).ratio()
    return max(ratio, NEAR) if known.startswith(typed) else ratio


def _number(text: str, command: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text):
        raise KgchatError(f"{command} needs a number from the last turn. Try: {command} 2")
    return int(text)

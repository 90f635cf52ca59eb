"""The chat loop: a prompt in a terminal, or one message a line from a pipe."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from rich.text import Text

from kgchat.chat.turn import Turn
from kgchat.cli.commands import Outcome, Session, command_in, documents_summary
from kgchat.cli.views import ACCENT, Screen, cut, evidence_preview, print_turn, rows
from kgchat.data.dialogue import MAX_MESSAGE_CHARS
from kgchat.errors import KgchatError, explained
from kgchat.progress import literal, notice

MAX_LINE_BYTES = 4 * MAX_MESSAGE_CHARS + 8  # a longer line is over the limit in any script
RECALLED = 4  # messages of a resumed chat
_DOUBLED_SLASH = re.compile(r"^/(?=/[A-Za-z?])")


def run_piped(session: Session) -> bool:
    """Whether every line succeeded."""
    succeeded = True
    while not session.done and (raw := sys.stdin.buffer.readline(MAX_LINE_BYTES)):
        line = raw.decode("utf-8-sig", errors="replace")
        is_whole = len(raw) < MAX_LINE_BYTES
        while len(raw) == MAX_LINE_BYTES and not raw.endswith(b"\n"):
            raw = sys.stdin.buffer.readline(MAX_LINE_BYTES)
        succeeded &= _handle(line.strip() if is_whole else line, session, typed=False)
    return succeeded


def run_in_terminal(session: Session) -> None:
    from kgchat.cli.prompt import open_prompt

    _welcome(session)
    prompt = open_prompt(session.chat, private=not session.keeper)
    # Ctrl-C stops only the work on a line, so a second one cannot end the chat or a save.
    with _on_ctrl_c(signal.SIG_IGN), suppress(EOFError):
        while not session.done:
            line = ""
            try:
                line = prompt.prompt().strip()
                _handle(line, session, typed=True)
            except KeyboardInterrupt:
                if line or not prompt.default_buffer.text:
                    _tell(f"{'Cancelled. ' * bool(line)}Ctrl-D leaves.", typed=True)
    if session.keeper and session.keeper.file:
        notice("`kgchat chat --resume` goes on from here.")


def _handle(line: str, session: Session, typed: bool) -> bool:
    """Whether it succeeded. Nothing but a closed stdout ends the chat."""
    if not line:
        return True
    try:
        with _on_ctrl_c(signal.default_int_handler) if typed else nullcontext():
            outcome = _outcome(line, session, typed)
        _show(outcome, line, session, typed)
        if typed and line.lower() in ("quit", "exit", "help"):  # it was answered as a message
            _tell("/help lists the commands. Ctrl-D leaves.", typed)
        if session.keeper:
            session.keeper.keep(session.chat)
        return True
    except BrokenPipeError:
        raise
    except (KgchatError, OSError) as error:
        cause = explained(error)
    except Exception as error:
        cause = f"kgchat failed on that line ({cut(repr(error))}). The chat goes on."
    _tell(cause if typed else f"error: {cause}", typed, "red")
    return False


def _outcome(line: str, session: Session, typed: bool) -> Outcome:
    if found := command_in(line, typed):
        command, argument = found
        return command.run(session, argument)
    with evidence_preview(shown=typed and not session.as_json) as preview:
        return session.chat.say(_DOUBLED_SLASH.sub("", line), preview)


def _show(outcome: Outcome, line: str, session: Session, typed: bool) -> None:
    if isinstance(outcome, str):
        _tell(outcome, typed)
    elif outcome:
        if not typed and not session.as_json:
            print(literal(f"> {line}").plain)
        if isinstance(outcome, Turn):
            print_turn(outcome, session.as_json, hints=typed)
        else:
            session.screen.print(*outcome)


def _tell(message: str, typed: bool, style: str = "dim") -> None:
    """Laid out like a turn for a person, and as one line for a script."""
    if typed:
        Screen.on(sys.stderr).print(literal(message, style))
    else:
        notice(message, style)


@contextmanager
def _on_ctrl_c(handler: Any) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _welcome(session: Session) -> None:
    """The KB's summary has been printed as it loaded."""
    chat = session.chat
    if chat.documents:
        notice(documents_summary(chat))
    ways = {"/help": "lists the commands. Ctrl-D leaves."}
    if session.on_sample:
        ways = {
            "Try": "Who directed Alien?  Then: Recommend something like it.",
            "/load PATH": "opens your own file or folder in its place.",
        } | ways
    recalled = [
        (Text("›" if role == "user" else "●", ACCENT), literal(cut(text, 300), "dim"))
        for role, text in chat.history[-RECALLED:]
    ]
    if chat.history:
        notice(f"Resumed a chat of {len(chat.history):,} messages.")
    Screen.on(sys.stderr).print(
        rows((Text(key, ACCENT), Text(text)) for key, text in ways.items()),
        rows(recalled) if recalled else None,
    )

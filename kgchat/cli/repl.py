"""The chat loop: a prompt in a terminal, or one message a line from a pipe."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from kgchat.chat.chat import Chat
from kgchat.cli.views import evidence_preview, print_turn
from kgchat.errors import KgchatError
from kgchat.progress import notice


class Command(NamedTuple):
    help: str
    run: Callable[[Chat], None]


def _help(_: Chat) -> None:
    for name, command in COMMANDS.items():
        notice(f"{name:8}{command.help}", "")


def _reset(chat: Chat) -> None:
    chat.reset()
    notice("Started a new conversation.")


def _quit(_: Chat) -> None:
    raise EOFError


COMMANDS = {
    "/help": Command("List these commands", _help),
    "/reset": Command("Forget the conversation so far", _reset),
    "/quit": Command("Leave, as Ctrl-D does", _quit),
}


def run_repl(chat: Chat, as_json: bool) -> None:
    if sys.stdin.isatty():
        _converse(chat, as_json)
        return
    with suppress(EOFError):
        for raw in sys.stdin.buffer:
            _handle(raw.decode("utf-8-sig", errors="replace").strip(), chat, as_json, echo=True)


def _converse(chat: Chat, as_json: bool) -> None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import WordCompleter
    from prompt_toolkit.output import create_output

    files = chat.documents.names
    origin = ", ".join(files) if len(files) <= 3 else f"{len(files)} files"
    if chat.documents:
        notice(f"{origin}: {len(chat.documents):,} sentences")
    notice("/help lists commands; Ctrl-D leaves.")
    session: PromptSession[str] = PromptSession(
        [("bold ansicyan", "› ")],
        completer=WordCompleter(list(COMMANDS), sentence=True),
        complete_while_typing=False,
        reserve_space_for_menu=0,
        output=create_output(sys.stderr),  # stdout holds the turns alone
    )
    while True:
        try:
            _handle(session.prompt().strip(), chat, as_json)
        except KgchatError as error:
            notice(str(error), "red")
        except KeyboardInterrupt:
            notice("Cancelled. Ctrl-D leaves.")
        except EOFError:
            return


def _handle(line: str, chat: Chat, as_json: bool, echo: bool = False) -> None:
    if line in COMMANDS:
        COMMANDS[line].run(chat)
    elif line.startswith("/") and line[1:].isalpha() and not echo:
        raise KgchatError(f"There is no command {line}. /help lists them.")
    elif line:
        with evidence_preview(shown=not (echo or as_json)) as preview:
            turn = chat.say(line, preview)
        print_turn(turn, as_json, asked=line if echo else None)

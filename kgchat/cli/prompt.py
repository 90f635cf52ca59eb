"""The line editor: history, suggestions, and completion of commands, paths and names."""

import glob
import os
import re
import shlex
import sys
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from kgchat.chat.chat import Chat
from kgchat.chat.options import SETTINGS
from kgchat.cli.commands import COMMANDS, LOAD_FLAGS
from kgchat.cli.keeping import history_file
from kgchat.cli.views import cut

if TYPE_CHECKING:
    from kgchat.knowledge.kb.graph import Graph

MAX_OFFERS = 30
MAX_SCANNED = 2000  # names with one prefix, of which the best connected are offered
MAX_NAME_CHARS = 80
MAX_REMEMBERED_CHARS = 10_000  # a longer paste would slow every later start
STYLE = Style.from_dict(
    {
        "prompt": "#0087d7",
        "auto-suggestion": "#8a8a8a",
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "noreverse bg:#0087d7 #ffffff",
        "completion-menu.meta.completion": "bg:default #8a8a8a",
        "completion-menu.meta.completion.current": "bg:default fg:default",
        "scrollbar.background": "bg:default",
        "scrollbar.button": "bg:default",
    }
)
_ARTICLE = re.compile(r"^(?:the|an?) ")
_WORD_START = re.compile(r"\b\w|[\u3400-\u9fff]|(?<=[\u3400-\u9fff])\w")
_LAST_PATH = re.compile(r"""(?:"[^"]*"?|'[^']*'?|\\.|[^\s"'])+""")


def open_prompt(chat: Chat, private: bool) -> PromptSession[str]:
    keys = KeyBindings()
    keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
    prompt: PromptSession[str] = PromptSession(
        "› ",
        history=_history(private),
        auto_suggest=AutoSuggestFromHistory(),
        completer=ThreadedCompleter(ChatCompleter(chat)),
        complete_while_typing=Condition(lambda: prompt.default_buffer.text.startswith("/")),
        key_bindings=keys,
        style=STYLE,
        output=None if sys.stdout.isatty() else create_output(sys.stderr),
    )
    return prompt


class _PrivateHistory(FileHistory):
    def store_string(self, string: str) -> None:
        if len(string) <= MAX_REMEMBERED_CHARS:
            with suppress(OSError, UnicodeError):  # a lost entry must not cost the turn
                history_file()
                super().store_string(string)


def _history(private: bool) -> History:
    with suppress(OSError):  # the Keeper reports a folder that cannot be written
        if not private:
            return _PrivateHistory(history_file())
    return InMemoryHistory()


class ChatCompleter(Completer):
    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        name, space, rest = text.partition(" ")
        if text.startswith("/") and not space:
            yield from _offered(text, {known: c.help for known, c in COMMANDS.items()})
        elif name in COMMANDS:
            yield from self._arguments(name, rest)
        elif self._chat.kb:
            yield from _names(self._chat.kb.graph, text[-MAX_NAME_CHARS:])

    def _arguments(self, name: str, text: str) -> Iterator[Completion]:
        *before, word = text.split(" ")
        if name == "/load" and word.startswith("-"):
            yield from _offered(word, dict.fromkeys(LOAD_FLAGS, ""))
        elif "PATH" in COMMANDS[name].arguments:
            yield from _paths(text)
        elif name == "/set":
            values = {"diverse": ("on", "off"), "seed": ("none",)}
            offers = dict.fromkeys(values.get(before[-1], ()), "") if len(before) % 2 else SETTINGS
            yield from _offered(word, offers)
        elif name in ("/pick", "/use") and not before and (turn := self._chat.last_turn):
            items = turn.replies if name == "/pick" else turn.evidence
            texts = (getattr(item, "text", None) or getattr(item, "name", "") for item in items)
            yield from _offered(word, {str(n): cut(t, 60) for n, t in enumerate(texts, 1)})


def _offered(typed: str, offers: dict[str, str]) -> Iterator[Completion]:
    for offer, meaning in offers.items():
        if offer.startswith(typed):
            yield Completion(offer, -len(typed), display_meta=meaning)


def _paths(text: str) -> Iterator[Completion]:
    """For the last word of the text. Spaces are escaped, as /load reads them."""
    typed = next((w[0] for w in _LAST_PATH.finditer(text) if w.end() == len(text)), "")
    start = ""
    for closing in ("", '"', "'"):
        with suppress(ValueError):
            start = "".join(shlex.split(typed + closing))
            break
    folder = start[: start.rfind("/") + 1]
    for path in sorted(glob.glob(glob.escape(os.path.expanduser(start)) + "*"))[:MAX_SCANNED]:  # noqa: PTH111, PTH207
        name = Path(path).name + "/" * Path(path).is_dir()
        yield Completion(re.sub(r"""[\s"'\\]""", r"\\\g<0>", folder + name), -len(typed), name)


def _names(graph: "Graph", text: str) -> Iterator[Completion]:
    """The names that begin with the longest ending of the text that begins any."""
    keys, nodes = _name_index(graph)
    for start in _WORD_START.finditer(text):
        typed = text[start.start() :]
        prefix = typed.casefold()
        first = bisect_left(keys, prefix)
        places = range(first, min(first + MAX_SCANNED, len(keys)))
        if found := [nodes[at] for at in takewhile(lambda at: keys[at].startswith(prefix), places)]:  # noqa: B023
            found.sort(key=lambda node: -(graph.out_degree[node] + graph.in_degree[node]))
            names = list(dict.fromkeys(graph.names[node] for node in found))
            yield from (Completion(name, -len(typed)) for name in names[:MAX_OFFERS])
            return


@lru_cache(maxsize=1)
def _name_index(graph: "Graph") -> tuple[list[str], list[int]]:
    """Names in order, with their nodes. "The Thing" stands under "thing" too."""
    nodes = [n for n, name in enumerate(graph.names) if len(name) <= MAX_NAME_CHARS]
    keys = [graph.names[node].casefold() for node in nodes]
    for node, key in list(zip(nodes, keys, strict=True)):
        if article := _ARTICLE.match(key):
            nodes.append(node)
            keys.append(key[article.end() :])
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return [keys[place] for place in order], [nodes[place] for place in order]

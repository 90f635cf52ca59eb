"""A local chatbot that answers from your documents or knowledge base, and shows its work."""

from importlib import import_module
from typing import TYPE_CHECKING

from kgchat.chat.turn import Entity, Fact, Reply, Span, Turn
from kgchat.errors import KgchatError

if TYPE_CHECKING:
    from kgchat.chat.chat import Chat
    from kgchat.chat.explanation import Explanation

__all__ = ["Chat", "Entity", "Explanation", "Fact", "KgchatError", "Reply", "Span", "Turn"]


def __getattr__(name: str) -> object:
    # Lazy, so that `kgchat --help` does not wait for the models' libraries.
    if name in ("Chat", "Explanation"):
        return getattr(import_module(f"kgchat.chat.{name.lower()}"), name)
    raise AttributeError(f"module 'kgchat' has no attribute {name!r}")

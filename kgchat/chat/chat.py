"""A conversation over the user's files. Each command of the REPL is a method here."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from kgchat.chat.answer import Answer
from kgchat.chat.explanation import Explanation, all_evidence, explain, replay
from kgchat.chat.findings import Findings, Preview
from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Responder
from kgchat.chat.transcript import Sources, Transcript
from kgchat.chat.turn import Evidence, Fact, Reply, Span, Turn
from kgchat.data.dialogue import MAX_MESSAGE_CHARS, Context, Utterance
from kgchat.errors import KgchatError
from kgchat.knowledge.documents import Documents, open_documents
from kgchat.paths import SAMPLE_KB
from kgchat.progress import notice

if TYPE_CHECKING:
    from kgchat.knowledge.kb.base import KnowledgeBase

Item = TypeVar("Item")
PathName = str | os.PathLike[str]
PathNames = PathName | Iterable[PathName] | None


class Chat:
    """A chat over documents (`pool`), knowledge bases (`kb`) or both. Each is a path or a list.

    >>> Chat(pool="handbook.md").say("How long do refunds take?").replies[0].text
    >>> Chat(kb="movies.json").say("Who directed Alien?").facts[0].text

    `samples` is the most replies in a turn (0 only quotes), and `top` the spans, facts and
    entities listed. `diverse` draws another span for each reply. With a `seed`, the same messages
    give the same turns. `checkpoint` may hold one folder for each model.

    A method that fails or is interrupted leaves the chat as it was.
    """

    def __init__(
        self,
        pool: PathNames = None,
        *,
        kb: PathNames = None,
        checkpoint: PathNames = None,
        samples: int = 3,
        top: int = 3,
        seed: int | None = None,
        diverse: bool = False,
    ) -> None:
        self.options = TurnOptions(samples, top, seed, diverse)
        self.sources = Sources(checkpoint=_absolute(_paths(checkpoint)))
        self.kb: KnowledgeBase | None = None
        self.documents = Documents()
        self._transcript = Transcript()
        self._responder = Responder(_paths(checkpoint))
        self.load(kb=kb, pool=pool)

    @classmethod
    def resume(
        cls,
        file: PathName,
        pool: PathNames = None,
        *,
        kb: PathNames = None,
        checkpoint: PathNames = None,
        **options: Any,
    ) -> Self:
        """Go on from a saved chat, with its own knowledge unless other is given."""
        transcript, saved = Transcript.read(_expanded(file))
        if pool or kb:
            chat = cls(pool, kb=kb, checkpoint=checkpoint, **options)
        else:
            checkpoint = checkpoint or saved.checkpoint
            try:
                chat = cls(saved.pool, kb=saved.kb, checkpoint=checkpoint, **options)
            except KgchatError as error:
                hint = "Or give the chat other knowledge, with --kb or --pool."
                raise KgchatError(f"{error} {hint}") from None
        if chat.sources.kb != saved.kb:
            transcript.doubt_refusals()
        chat._transcript = transcript
        return chat

    @property
    def history(self) -> list[Utterance]:
        return self._transcript.history

    @property
    def last_turn(self) -> Turn | None:
        answer = self._transcript.answers.get(len(self.history) - 1)
        return answer.turn if answer else None

    def say(self, text: str, preview: Preview | None = None) -> Turn:
        """The conversation goes on from the turn's first reply.

        `preview` is called with a document's evidence, before the replies are sampled.
        """
        found = self._find([*self.history, Utterance("user", clean_message(text))])
        return self._answer(found, self.options, preview=preview)

    def again(self) -> Turn:
        """Answer the last message anew, with replies not shown yet where there are any."""
        found, last = self._found_again()
        shown = (*last.options.shown, *(reply.text for reply in last.turn.replies)) if last else ()
        options = replace(self.options, shown=shown or (self.history[-1].text,))
        return self._answer(found, options, last.used if last else None)

    def diverse(self) -> Turn:
        """Answer the last message with another span for each reply, drawn from z_k."""
        found, last = self._found_again()
        shown = (*last.options.shown, last.reply.text) if last else ()
        samples = max(self.options.samples, 2)
        options = replace(self.options, samples=samples, diverse=True, plausible=0, shown=shown)
        turn = self._responder.word(found, options)
        if len({reply.span for reply in turn.replies}) < 2:
            raise KgchatError(
                "z_k has no other span to draw: that takes an answer from English documents. "
                "Try /again, or /use N."
            )
        self._transcript.put(Answer(found, options, turn))
        return turn

    def pick(self, number: int) -> Reply:
        """Go on from another of the last turn's replies, counted from 1."""
        last = self._last()
        if last.is_replayed:
            raise KgchatError("A saved chat keeps only the chosen reply. /again draws others.")
        reply = _numbered(last.turn.replies, number, "reply")
        self._transcript.put(replace(last, picked=number - 1))
        return reply

    def use(self, number: int) -> Turn:
        """Answer the last message from this item of `why().evidence`, counted from 1."""
        last = self._last()
        evidence = _numbered(all_evidence(last, self._responder), number, "evidence")
        # A count, or a quote from a forced fact, exists only in the answer that made it.
        is_count = isinstance(evidence, Fact) and evidence.computed
        is_quote = last.used and isinstance(evidence, Span) and not last.found.search_with(evidence)
        return self._answer(
            last.found, self.options, last.used if is_count or is_quote else evidence
        )

    def why(self) -> Explanation:
        return explain(self._last(), self._responder)

    def undo(self) -> str:
        """Take back the last message and its answer. Returns that message."""
        place = self._last_asked()
        text = self.history[place].text
        self._transcript.cut(place)
        return text

    def reset(self) -> None:
        """Start a new conversation on the same knowledge."""
        self._transcript = Transcript()

    def set(self, **settings: object) -> None:
        """Change `samples`, `top`, `seed` or `diverse` for the turns to come."""
        self.options = self.options.with_settings(settings)

    def load(
        self,
        paths: PathNames = None,
        *,
        kb: PathNames = None,
        pool: PathNames = None,
        only: bool = False,
    ) -> None:
        """Add knowledge or, with `only`, replace it. The kind of each of `paths` is guessed."""
        kbs, pools = _paths(kb), _paths(pool)
        for path in _paths(paths):
            from kgchat.knowledge.kinds import is_kb

            (kbs if is_kb(path) else pools).append(path)
        held, graph, documents = self.sources, self.kb, self.documents
        if only:
            held, graph, documents = Sources(checkpoint=held.checkpoint), None, Documents()
        if kbs:
            graph = open_kb([*held.kb, *kbs])
        if pools:
            documents = open_documents([*held.pool, *pools])
        if not graph and not documents:
            raise KgchatError("There is nothing to answer from. Give --pool FILE or --kb FILE.")
        self._responder.prepare(graph, documents)
        kbs, pools = [*held.kb, *kbs], [*held.pool, *pools]
        sources = Sources(kb=_absolute(kbs), pool=_absolute(pools), checkpoint=held.checkpoint)
        if graph is not self.kb:
            self._transcript.doubt_refusals()
        self.sources, self.kb, self.documents = sources, graph, documents

    def save(self, path: PathName = ".") -> Path:
        """Write the chat as one dialogue. In a folder, the file is named after the chat."""
        file = _expanded(path)
        if file.is_dir() or str(path).endswith(("/", os.sep)):
            file /= f"{Path(self._transcript.id).name}.jsonl"
        self._transcript.write(file, self.sources)
        return file

    def _find(self, said: Sequence[Utterance]) -> Findings:
        return self._responder.find(Context(tuple(said)), self.kb, self.documents)

    def _found_again(self) -> tuple[Findings, Answer | None]:
        """With the last answer, unless the knowledge has changed since or the chat was resumed."""
        place = self._last_asked() + 1
        last = self._transcript.answers.get(place)
        if last and last.found.kb is self.kb and last.found.documents is self.documents:
            return last.found, last
        return self._find(self.history[:place]), None

    def _answer(
        self,
        found: Findings,
        options: TurnOptions,
        use: Evidence | None = None,
        preview: Preview | None = None,
    ) -> Turn:
        turn = self._responder.word(found, options, use, preview)
        self._transcript.put(Answer(found, options, turn, use))
        return turn

    def _last_asked(self) -> int:
        for place in reversed(range(len(self.history))):
            if self.history[place].role == "user":
                return place
        raise KgchatError("There is no turn yet. Ask something first.")

    def _last(self) -> Answer:
        place = self._last_asked() + 1
        if last := self._transcript.answers.get(place):
            return last
        found, saved = self._find(self.history[:place]), self._transcript.resumed.get(place)
        return replay(found, saved, self.options, self._responder)


def open_kb(paths: Sequence[Path]) -> "KnowledgeBase | None":
    if not paths:
        return None
    from kgchat.knowledge.kb.base import KnowledgeBase
    from kgchat.knowledge.kb.files import read_kb, summary

    graph = read_kb(paths)
    notice(f"{', '.join(dict.fromkeys(path.name for path in paths))}: {summary(graph)}")
    return KnowledgeBase(graph)


def clean_message(text: str) -> str:
    if not text.strip():
        raise KgchatError("The message is empty. Type a question.")
    if len(text) > MAX_MESSAGE_CHARS:
        raise KgchatError(f"The message is over {MAX_MESSAGE_CHARS:,} characters. Shorten it.")
    # Undecodable bytes from a shell arrive as lone surrogates, which tokenizers refuse.
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def _paths(names: PathNames) -> list[Path]:
    return list(map(_expanded, [names] if isinstance(names, str | os.PathLike) else names or ()))


def _expanded(name: PathName) -> Path:
    """ "~notes.md" names no user's home, so it is a file in the working folder."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    return path.absolute() if str(path).startswith("~") else path


def _absolute(paths: Iterable[Path]) -> tuple[Path, ...]:
    """So that they mean the same files from another folder."""
    bundled = {} if Path(SAMPLE_KB.name).exists() else {Path(SAMPLE_KB.name): SAMPLE_KB}
    return tuple(dict.fromkeys(bundled.get(path, path).absolute() for path in paths))


def _numbered(items: Sequence[Item], number: int, noun: str) -> Item:
    if not 1 <= number <= len(items):
        raise KgchatError(f"There is no {noun} {number}. The last turn has {len(items)}.")
    return items[number - 1]

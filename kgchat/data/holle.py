"""Holl-E (Moghe et al. 2018): film chats whose replies copy a span from four documents.

The protocol is that of Kim et al. 2020: the pool is the documents' sentences, and the label is the
sentence that holds the span. Their code moves the gold to the front, and joins the sentences that
a span crosses. Both show the label, so here a dialogue has one pool, made without its spans.
"""

from collections import Counter
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from kgchat.data.counts import Counts, Size
from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.evidence import places
from kgchat.data.reader import KnownSet, Output, Record
from kgchat.data.sources import Files
from kgchat.knowledge.pool import Passage, pool_of
from kgchat.knowledge.sentences import split_sentences
from kgchat.knowledge.words import word_f1
from kgchat.progress import notice

SPLITS = {"train_data.json": "train", "dev_data.json": "valid", "test_data.json": "test"}
REFERENCES, MULTI = "multi_reference_test.json", "test_multi"
PUBLISHED = {"train": Size(7_228), "valid": Size(930), "test": Size(913)}
NO_KNOWLEDGE = 4  # labels 0 to 3 name the plot, the review, the comments and the fact table
CLOSE_F1 = 0.5  # between a span that is nowhere word for word and the sentence taken for it


def _blank_if_missing(value: Any) -> Any:
    return "" if value is None or value != value else value  # the files write a gap as NaN


Text = Annotated[str, BeforeValidator(_blank_if_missing)]
Texts = Annotated[
    tuple[Text, ...], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]


class FactTable(Record):
    awards: Texts = ()
    taglines: Texts = ()
    similar_movies: Texts = ()
    box_office: Texts = ()


class Documents(Record):
    plot: Text = ""
    review: Text = ""
    comments: Texts = ()
    fact_table: FactTable | None = None

    def passages(self, title: str) -> list[Passage]:
        """One for each label. A comment or an entry of the table is one candidate."""
        prose = ([text for _, text in split_sentences(part)] for part in (self.plot, self.review))
        table = [entry for _, entries in self.fact_table or () for entry in entries]
        passages = []
        for texts in (*prose, self.comments, table):
            kept = (" ".join(text.split()) for text in texts if _has_words(text))
            passages.append(Passage(title=title, sentences=tuple(dict.fromkeys(kept))))
        return passages


class HolleDialogue(Record):
    chat_id: str = ""
    movie_name: str
    chat: list[Text]
    labels: list[Any]  # those of the first speaker's turns mean nothing
    spans: list[Text]
    documents: Documents

    @property
    def replies(self) -> range:
        return range(1, len(self.chat), 2)

    @model_validator(mode="after")
    def _labels_each_reply(self) -> Self:
        for turn in self.replies:
            if turn >= min(len(self.labels), len(self.spans)) or self.labels[turn] not in range(5):
                raise ValueError(f"turn {turn} needs a span, and a label from 0 to 4")
        return self


class References(Record):
    responses: list[Text]
    spans: list[Text]


def read(files: Files, out: Output) -> None:
    for file, split in SPLITS.items():
        records = files.document(file, Annotated[list[HolleDialogue], Field(min_length=1)])
        out.split(split, (convert(record, {}, out.splits[split]) for record in records))
    if REFERENCES not in files:
        notice(f"{files.source} has no {REFERENCES}, so there is no {MULTI} split.")
        return
    # `records` is now the test split, which is read last.
    unused, counts = files.document(REFERENCES, dict[str, References]), out.splits[MULTI]
    by_turn = [_take_references(record, place, unused) for place, record in enumerate(records)]
    counts.notes["reference entries that fit no turn"] = len(unused)
    out.split(MULTI, (convert(*pair, counts) for pair in zip(records, by_turn, strict=True)))


def convert(record: HolleDialogue, references: dict[int, References], counts: Counts) -> Dialogue:
    passages = record.documents.passages(record.movie_name)
    messages = [
        Message(role="assistant" if turn % 2 else "user", content=text)
        for turn, text in enumerate(record.chat)
    ]
    counts.read += len(record.chat)
    for turn in record.replies:
        message, label, span = messages[turn], int(record.labels[turn]), record.spans[turn]
        if label == NO_KNOWLEDGE:
            message.evidence = []
            counts.notes["with no knowledge"] += 1
        elif not _has_words(span):
            counts.unlabelled["left unlabelled, as the span is empty"] += 1
        else:
            gold = _sentences_of(span, [passages[label]], passages, counts.notes)
            counts.notes["with the gold over several sentences"] += len(gold) > 1
            counts.notes["with the gold outside the pool"] += not gold
            message.evidence = gold or [span]
            if turn in references:
                _add_references(message, references[turn], passages, counts.notes)
            if message.content in message.evidence:
                # A real reply, unlike the copies of a span that stand for one in other sets.
                message.references.insert(0, message.content)
    pool = tuple(passage for passage in passages if passage.sentences)
    return Dialogue(id=record.chat_id, topic=record.movie_name, pool=pool, messages=messages)


def _sentences_of(
    span: str, labelled: list[Passage], everywhere: list[Passage], notes: Counter[str]
) -> list[str]:
    """The sentences at the span's best place, in any letter case; else the one closest to it."""
    for passages in (labelled, everywhere):
        pool = pool_of(passages)
        lowered = tuple(replace(sentence, text=sentence.text.lower()) for sentence in pool)
        found = places([span.lower()], lowered)
        if texts := [[pool[piece.sentence].text for piece in place] for place in found if place]:
            return max(texts, key=lambda sentences: word_f1(span, " ".join(sentences)))
    closest = max((s.text for s in pool), key=lambda text: word_f1(span, text), default="")
    if word_f1(span, closest) < CLOSE_F1:
        return []
    notes["spans matched by shared words"] += 1
    return [closest]


def _take_references(
    record: HolleDialogue, place: int, unused: dict[str, References]
) -> dict[int, References]:
    """The publisher's key is the chat's id, then a count of its replies that use knowledge.

    That count skips a reply whose span their script lost. So where an entry lacks the numbered
    turn's reply and holds another's, it goes to that one.
    """
    chat = record.chat_id if record.chat_id.startswith("ts_") else f"ts_{place}"
    grounded = [turn for turn in record.replies if record.labels[turn] != NO_KNOWLEDGE]
    by_turn = {}
    for number, numbered in enumerate(grounded):
        if entry := unused.get(key := f"{chat}_{number}"):
            holding = (turn for turn in grounded[number:] if record.chat[turn] in entry.responses)
            turn = next((turn for turn in holding if turn not in by_turn), numbered)
            if turn not in by_turn:
                by_turn[turn] = unused.pop(key)
    return by_turn


def _add_references(
    message: Message, entry: References, passages: list[Passage], notes: Counter[str]
) -> None:
    others = (text for text in entry.responses if text.strip() and text != message.content)
    message.references = list(dict.fromkeys(others))
    golds = [_sentences_of(span, passages, passages, Counter()) for span in entry.spans]
    sentences = [*(message.evidence or []), *(text for gold in golds for text in gold)]
    message.evidence = list(dict.fromkeys(sentences))
    notes["with more references"] += bool(message.references)
    notes["reference spans outside the pool"] += golds.count([])


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


KNOWN_SET = KnownSet(
    read,
    tuple(SPLITS),
    kind="colv",
    optional=(REFERENCES,),
    part="the main_data folder",
    ignored=("raw_data/*_data.json",),
    page="the download link at https://github.com/nikitacs16/Holl-E",
    published=PUBLISHED,
)

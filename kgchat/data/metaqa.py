"""MetaQA's one-hop questions (Zhang et al. 2018), each as a dialogue of two messages.

The files give answers and no facts. A question's type names its relation. Without the type files
it is the relation that links the bracketed entity to every answer, and a question that leaves
this in doubt stays unlabelled. The brackets go, since finding the entity is part of the task.
"""

import re
from typing import NamedTuple

from kgchat.data.counts import Counts, Size
from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.reader import KnownSet, Output, triples
from kgchat.data.sources import Files
from kgchat.knowledge.kb.cells import clean
from kgchat.knowledge.kb.graph import Triple
from kgchat.progress import notice

KB = "kb.txt"
SPLITS = {"qa_train.txt": "train", "qa_dev.txt": "valid", "qa_test.txt": "test"}
TYPES = {file: file.replace(".txt", "_qtype.txt") for file in SPLITS}
PUBLISHED = {"train": Size(96_106), "valid": Size(9_992), "test": Size(9_947)}
RELATIONS = {  # by X in the types movie_to_X and X_to_movie
    "actor": "starred_actors",
    "director": "directed_by",
    "writer": "written_by",
    "genre": "has_genre",
    "language": "in_language",
    "year": "release_year",
    "tag": "has_tags",
    "tags": "has_tags",
    "imdbrating": "has_imdb_rating",
    "imdbvotes": "has_imdb_votes",
}
_CUES = {  # for the many people who both wrote and directed a film, or also acted in it
    "starred_actors": re.compile(r"\b(act|star|appear)"),
    "directed_by": re.compile(r"\bdirect"),
    "written_by": re.compile(r"writ|wrote|screenplay|script|author|creator"),
}
_LINE = re.compile(r"([^\t\[]*)\[([^\t]+)\]([^\t]*)\t([^\t]*\S)\s*")  # a title may hold brackets


class Question(NamedTuple):
    before: str
    entity: str
    after: str
    answers: list[str]


class Hop(NamedTuple):
    relation: str
    inverse: bool  # the answers are the subjects


Links = dict[str, dict[Hop, set[str]]]  # where each entity leads


def read(files: Files, out: Output) -> None:
    facts = set(triples(files.lines(KB, _cells), out.kb))
    links: Links = {}
    for subject, relation, value in facts:
        links.setdefault(subject, {}).setdefault(Hop(relation, False), set()).add(value)
        links.setdefault(value, {}).setdefault(Hop(relation, True), set()).add(subject)
    out.text(KB, files.text(KB))
    out.report_kb(facts=len(facts))
    for file, split in SPLITS.items():
        questions = files.lines(file, _question)
        hops: list[Hop | None]
        if TYPES[file] in files:
            hops = files.lines(TYPES[file], _typed_hop)
        else:
            notice(f"{files.source} has no {TYPES[file]}, so relations are inferred from the KB.")
            hops = [_inferred_hop(question, links) for question in questions]
        if len(hops) != len(questions):
            problem = f"has {len(hops):,} types for {len(questions):,} questions"
            raise files.refusal(TYPES[file], problem)
        pairs = zip(questions, hops, strict=True)
        out.split(split, (_convert(*pair, facts, out.splits[split]) for pair in pairs))


def _cells(line: str) -> list[str]:
    if line.count("|") != 2:
        raise ValueError("not subject|relation|object")
    return line.split("|")


def _question(line: str) -> Question:
    parts = _LINE.fullmatch(line)
    answers = list(dict.fromkeys(map(clean, parts[4].split("|")))) if parts else []
    if not parts or not all(answers):
        raise ValueError("not a question with an [entity], a tab and its answers")
    return Question(parts[1], clean(parts[2]), parts[3], answers)


def _typed_hop(line: str) -> Hop:
    start, _, end = line.strip().partition("_to_")
    if start == "movie" and end in RELATIONS:
        return Hop(RELATIONS[end], False)
    if end == "movie" and start in RELATIONS:
        return Hop(RELATIONS[start], True)
    raise ValueError("not a 1-hop question type")


def _inferred_hop(question: Question, links: Links) -> Hop | None:
    ends, answers = links.get(question.entity, {}), set(question.answers)
    hops = [hop for hop in ends if answers <= ends[hop]]
    wording = f"{question.before} {question.after}".lower()
    cued = {relation for relation, cue in _CUES.items() if cue.search(wording)}
    hops = [hop for hop in hops if hop.relation in cued] or hops
    hops = [hop for hop in hops if answers == ends[hop]] or hops
    return hops[0] if len(hops) == 1 else None


def _convert(question: Question, hop: Hop | None, known: set[Triple], counts: Counts) -> Dialogue:
    before, entity, after, answers = question
    reply = Message(role="assistant", content=", ".join(answers))
    counts.read += 2
    if hop:
        reply.facts = [
            (answer, hop.relation, entity) if hop.inverse else (entity, hop.relation, answer)
            for answer in answers
        ]
        counts.notes.update("facts outside the KB" for fact in reply.facts if fact not in known)
    else:
        counts.unlabelled["left unlabelled, as no one relation fits"] += 1
    return Dialogue(messages=[Message(role="user", content=before + entity + after), reply])


KNOWN_SET = KnownSet(
    read,
    (KB, *SPLITS),
    kind="nkd",
    optional=tuple(TYPES.values()),
    part="the 1-hop vanilla set",
    ignored=("[23]-hop/*", "[23]-hop/vanilla/*", "ntm/*"),
    page="https://github.com/yuyuz/MetaQA",
    published=PUBLISHED,
)

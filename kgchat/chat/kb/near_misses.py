"""Whether the relation that matched best is only the nearest to one that the KB lacks.

r^f is one number for the whole question, and "What wine goes with it?" is more like `milk` than
like any other column of a KB of cheeses. So the question's own words get a say too.
"""

import numpy as np

from kgchat.chat.kb.reading import Reading
from kgchat.knowledge.index import Embed
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.nouns import names_the_kb
from kgchat.knowledge.parsing.topics import topics
from kgchat.knowledge.words import terms

NEAR = 0.6  # the cosine from which a word can mean a relation, or its values
SURE = 0.9  # the r^f that needs no word's support
VALUES_SHOWN = 8
_MEASURE = cues.cue("how (?:big|large|small|tall|high|heavy|far|expensive)")  # it names one itself
_WHEN = cues.cue(
    r"when(?:['’]s| is| are| was| were| do| does| did| will| can| should)"
    r"|(?:what|which) (?:year|month|date)",
    "什么时候|哪一?年|几月",
)
_TIME = cues.cue(
    r"\w*(?:time|date|day|week|month|year|hour|season|period|night)(?:s|ly)?|era|age|century|dynasty"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*|spring|summer|autumn|fall|winter"
    r"|daily|morning|afternoon|evening|dawn|dusk|when",
    r"[\d年月日时周季期代朝春夏秋冬]",
)


def is_near_miss(reading: Reading, embed: Embed) -> bool:
    if not reading.matched:
        return False
    kb, group = reading.kb, reading.matched[0]
    relation = kb.relations[group.relation]
    if reading.words_for(group.relation) or relation.sort == "text":
        return False
    if relation.ordered and reading.cued(_MEASURE):
        return False
    facts = relation.facts[:: len(relation.facts) // VALUES_SHOWN + 1]
    values = [kb.graph.names[node] for node in kb.graph.ends(facts, group.inverse)]
    asks_when = reading.cued(_WHEN) and not group.inverse
    if asks_when and not any(map(_TIME.search, [relation.label, *values])):
        return True
    asked = [word for word in topics(reading.parse) if not names_the_kb(kb, word)]
    if _shares_only_the_noun(reading, relation):
        asked = [word for word in asked if terms(word) != terms(relation.label)[-1:]]
    elif group.score > SURE:
        return False
    if not asked:
        return False
    held = embed(values).mean(0)
    meanings = np.stack([embed([relation.label])[0], held / np.linalg.norm(held)])
    return bool((embed(asked) @ meanings.T).max() < NEAR)


def _shares_only_the_noun(reading: Reading, relation: Relation) -> bool:
    """ "The colour of its leaves" matches `flower colour` surely, and by the wrong word."""
    *qualifiers, noun = terms(relation.label) or [""]
    said = set(terms(reading.parse.rest))
    return bool(qualifiers) and noun.isascii() and noun in said and said.isdisjoint(qualifiers)

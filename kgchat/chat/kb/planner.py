"""From a matched turn to a Plan: the act decides which kind of answer is tried."""

from dataclasses import replace

from kgchat.chat.kb import computing, conditions, lookups
from kgchat.chat.kb.kinds import of_kind
from kgchat.chat.kb.near_misses import is_near_miss
from kgchat.chat.kb.plan import Ambiguous, Beyond, Plan
from kgchat.chat.kb.reading import Reading
from kgchat.knowledge.index import Embed
from kgchat.knowledge.kb.query import Condition
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.acts import SMALL_TALK, Act
from kgchat.knowledge.parsing.parse import Mention
from kgchat.models.nkd.statement import MAX_ITEMS, Item, Statement


def plan_of(reading: Reading, earlier: Plan | None, embed: Embed) -> Plan:
    """For a recommendation it holds only the conditions, which diffusion then keeps to."""
    act = _act(reading)
    try:
        plan = _planned(act, reading, earlier or Plan("unknown"), embed)
    except Beyond:
        plan = Plan("unknown")
        if act == "comment":
            plan = Plan("chat", (Statement("agree"),))
    except Ambiguous as doubt:
        kb, nodes = reading.kb, doubt.nodes[:MAX_ITEMS]
        items = tuple(Item(kb.label(node), 1 / len(nodes), node) for node in nodes)
        shown = [[*kb.graph.facts_of(node), *kb.graph.facts_of(node, True)[:1]] for node in nodes]
        scores = reading.match.fact_scores
        best = [int(max(facts, key=lambda f: scores.get(f, 0))) for facts in shown if facts]
        facts = {fact: scores.get(fact, 0.0) for fact in best}
        plan = Plan("ambiguous", (Statement("which", items=items),), facts)
    return replace(plan, act=act)


def _act(reading: Reading) -> Act:
    acts = dict(reading.match.acts)
    # The matcher learns to score no fact for such a question, so the surer of the two decides.
    if acts["beyond"] < reading.match.groups[0].score:
        acts["beyond"] = 0.0
    act = max(acts, key=acts.__getitem__)
    best = reading.match.groups[0]
    if act == "lookup" and best.inverse and reading.cued(cues.HOW_MANY):
        return "count"  # worded like "how many people live there?", but there are records to count
    # The two are one question, in the singular and in the plural.
    if acts["lookup"] + acts["find"] > acts[act]:
        return "lookup" if acts["lookup"] > acts["find"] else "find"
    return act


def _planned(act: Act, reading: Reading, earlier: Plan, embed: Embed) -> Plan:
    parse = reading.parse
    if act in SMALL_TALK:
        return Plan("chat", (Statement(act),))
    if act == "recommend":
        return Plan("answered", conditions=tuple(_wishes(reading, earlier, embed)))
    if act == "describe" and not parse.operators:
        return lookups.describe(reading, lookups.MAX_STATEMENTS)
    if act == "comment":
        return lookups.describe(reading, 1)
    if act == "verify":
        claims = parse.parts[1:] or parse.operators or any(not m.is_record for m in parse.mentions)
        if not claims and is_near_miss(reading, embed):
            raise Beyond
        return lookups.verify(reading)
    if act == "beyond":
        raise Beyond
    if _is_about_one(act, reading):
        if is_near_miss(reading, embed):
            raise Beyond
        return lookups.count_values(reading) if act == "count" else lookups.look_up(reading)
    found = _conditions(act, reading, earlier, embed)
    return computing.compute(reading, found, counting=act == "count")


def _is_about_one(act: Act, reading: Reading) -> bool:
    """Whether an entity's own facts are the answer, with nothing to compute."""
    parse = reading.parse
    if not reading.matched or parse.unknown or any(not o.ranks for o in parse.operators):
        return False
    if any(part.negated for part in parse.parts):
        return False
    best = reading.matched[0]
    if reading.targets and not best.probe and reading.targets[0].score > best.score:
        return False
    if not best.inverse:
        # "Top speed" and "highest point" only look like superlatives.
        compared = parse.operators and (act == "find" or len(parse.linked) > 1)
        return not compared and not (act == "find" and reading.cued(cues.AMONG))
    alone = len(parse.parts) == bool(best.probe) and not reading.targets and not reading.flags
    plain = not parse.loose_negation and not parse.loose_comparison
    return alone and plain and act != "count" and not reading.cued(cues.AMONG)


def _conditions(act: Act, reading: Reading, earlier: Plan, embed: Embed) -> list[Condition]:
    kb, parse = reading.kb, reading.parse
    records = [m for m in parse.linked if m.is_record and not reading.best_for(m, inverse=True)]
    rivals = [mention for mention in records if not mention.negated]
    if rivals and not parse.operators:
        raise Beyond
    own = conditions.stated(reading, excused=records)
    own += (conditions.all_but(kb, mention) for mention in records if mention.negated)
    unscoped = not (own or parse.kinds or reading.targets or reading.cued(cues.EVERYTHING))
    found = _starting_from(reading, rivals, earlier, unscoped) + own
    ranks = any(operator.ranks for operator in parse.operators)
    if not found and not ranks and (unscoped or act not in ("find", "count")):
        raise Beyond
    asks_more = reading.cued(cues.PICKING) or (
        unscoped and act == "lookup" and not reading.is_terse
    )
    if asks_more and not (own or ranks or reading.targets or act == "count"):
        raise Beyond  # it picks among them by, or asks for, something that was not understood
    alone = not found and not ranks and not reading.targets
    return of_kind(kb, parse.kinds, embed, alone) + found


def _starting_from(
    reading: Reading, rivals: list[Mention], earlier: Plan, unscoped: bool
) -> list[Condition]:
    """The records to choose among, if not all: "A or B?", "which of those"."""
    kb, scene = reading.kb, reading.match.scene
    recent = [focus.node for focus in scene.focus if focus.age <= 4 and kb.is_record(focus.node)]
    if rivals:
        if unclear := [mention for mention in rivals if len(mention.nodes) > 1]:
            raise Ambiguous(list(unclear[0].nodes))
        nodes = [mention.nodes[0] for mention in rivals] if len(rivals) > 1 else recent[:2]
        if len(nodes) < 2:
            raise Beyond
        return [conditions.named(kb, nodes)]
    among = reading.cued(cues.AMONG)
    if (among or unscoped) and earlier.conditions and earlier.act != "recommend":
        return list(earlier.conditions)
    if (among or (unscoped and reading.cued(cues.WHICH_OF))) and len(recent) > 1:
        listed = scene.listed()
        return [conditions.named(kb, listed if len(listed) > 1 else recent[:2])]
    return []


def _wishes(reading: Reading, earlier: Plan, embed: Embed) -> list[Condition]:
    """What a recommendation must meet. Records that are named only seed it, and refusals are
    kept by the scene."""
    parse, graph = reading.parse, reading.kb.graph
    similar = reading.cued(cues.SIMILAR)
    excused = [
        mention
        for mention in parse.mentions
        if mention.negated
        or (mention.is_record and (similar or not graph.in_degree[mention.nodes[0]]))
    ]
    found = conditions.stated(reading, excused, wishing=True)
    if not found and earlier.act == "recommend" and all(part.negated for part in parse.parts):
        refused = {node for mention in parse.mentions for node in mention.nodes}
        return [c for c in earlier.conditions if refused.isdisjoint(graph.objects[c.facts[:1]])]
    return of_kind(reading.kb, parse.kinds, embed, alone=False) + found

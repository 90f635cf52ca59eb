"""Slips of grammar that a small decoder makes. Each rule is true of a bad reply."""

import re

from kgchat.chat import lexicon
from kgchat.chat.alignment import Comparison
from kgchat.chat.terms import Term, subject_of, verb_of
from kgchat.knowledge.words import words

_FINISHED = re.compile(r"(?<![,;:])(?<! an)(?<! a)(?<! the)(?<! and)(?<! or)[.!?。！？][\"'”’)]*\Z")
_ARTICLE = re.compile(r"(?:(?<![\w'’/-])a|(?:\A|(?<=[.!?] ))A)(n?) (\d+|[A-Z]?[a-z]{2,})")
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|once|one\Z|uni(?![mnd])|u[bcfklrstv][aeiou])[aeiou]|hour|hono|honest|heir|8|1[18]\Z"
)
_MODAL_AND_PARTICIPLE = re.compile(r"\b(?:can|will|should|must|need to|have to) [\w-]+[^e]ed\b")
_STRAY_PAIR = re.compile(
    r"(?:\A(?:An?|The)|(?<!\S)(?:an?|the)) (?:an?|the|is|are|can(?! of)|may|will)(?!\S)"
    r"|\b(?:from|for|at|by|to) (?:at(?! least| most)|on|in|from|by|for)(?!\S)"
)
_PLURAL_VERBS = lexicon.PERMITTING | {"are"}


def is_unfinished(reply: str, sentence: str) -> bool:
    return not _FINISHED.search(reply.strip()) or bool(_unclosed(reply) - _unclosed(sentence))


def wrong_form(c: Comparison) -> bool:
    """ "A punctures", "you can fried", "you get entered", "orange lights meaning"."""
    if any(found not in c.sentence for found in _MODAL_AND_PARTICIPLE.findall(c.reply)):
        return True
    for term, source in c.pairs:
        is_plural = _is_plural(term) and term.word.islower()
        if is_plural and re.search(r"\b[Aa]n? \Z", term.gap) and not source.after & {"a", "an"}:
            return True
        is_inflected = term.word.lower() != source.word.lower() and term.word.endswith(
            ("ed", "ing")
        )
        if is_inflected and re.search(r"\b(?:get|need)s? \Z", c.reply[: term.start]):
            return True
    # The first noun of a compound takes no plural: "cat breeds" are not "cats".
    return any(
        term.word.lower() == f"{source.word.lower()}s" and c.follows(after, source)
        for term, source in c.pairs
        for after in c.evidence
        if after.gap == " " and (after.word.endswith("ing") or after not in c.used)
        if not term.after & lexicon.PRONOUNS
    )


def disagreement(c: Comparison) -> bool:
    """ "A plot cost £5", "it cost £5", "tours leaves": the verb changes, but not its subject."""
    subject, verb = subject_of(c.main_clause), verb_of(c.main_clause)
    for term, source in c.pairs:
        is_verb = source == verb or (source in subject[1:] and source.stem in lexicon.LIGHT_VERBS)
        opening = words(c.reply[: term.start])
        # Before an auxiliary it is a noun: "a pull request does not".
        if not is_verb or lexicon.AUXILIARIES.intersection(words(c.reply[term.start :])[1:2]):
            continue
        if opening == ["it"]:
            return source.word == f"{term.word}s"
        has_same_subject = opening[-1:] == words(c.sentence[: source.start])[-1:]
        if has_same_subject and lexicon.AUXILIARIES.isdisjoint(opening):
            return term.word == f"{source.word}s" or source.word == f"{term.word}s"
    return False


def wrong_pronoun(c: Comparison) -> bool:
    """ "It can keep hens" of plot holders, "they are due" of the rent, "it code is 4471"."""
    subject = subject_of(c.main_clause)
    if not (subject and c.pairs) or c.lead_in:
        return False
    (term, source), noun = c.pairs[0], subject[-1]
    if source in subject:
        return bool(re.match(rf"It {re.escape(term.word)} (?:is|are|was|were) ", c.reply))
    if term != c.terms[0] or not c.follows(source, noun):
        return False
    pronoun = set(words(term.gap)[:1]) - c.known
    # The pronoun follows the user's noun: "is a quote valid?" makes "quotes" an "it".
    is_users_noun = noun.word.lower() in words(c.message)
    if pronoun & {"they", "they're"}:
        return is_users_noun and "is" in source.after
    if not (pronoun & {"it", "it's"} and _is_plural(noun)) or source.after - _PLURAL_VERBS:
        return False
    if source.stem in lexicon.LIGHT_VERBS or source.is_number:  # "it takes a week" suits any
        return False
    is_permitted = bool(source.after) and source.after <= lexicon.PERMITTING  # so, of people
    return is_permitted or (is_users_noun and ("are" in source.after or term.word != source.word))


def broken_measure(c: Comparison) -> bool:
    """A tower "is 41 metres tall". It neither has them, nor "a tall"."""
    for number, unit, measure in zip(c.evidence, c.evidence[1:], c.evidence[2:], strict=False):
        is_measure = number.unit and measure.gap == " " and measure.word in lexicon.MEASURES
        if is_measure and measure in c.used and number.after & lexicon.COPULAS:
            phrase = re.escape(f"{number.word}{unit.gap}{unit.word} {measure.word}")
            copula = r"(?<![Tt]here )\b(?:is|are|was|were|be|[Ii]t's|[Tt]hey're)"
            if not re.search(rf"{copula} (?:about |actually )?{phrase}", c.reply):
                return True
    return False


def stray_word(c: Comparison) -> bool:
    """ "From at noon", "an a visitor", "are a can borrow"."""
    return any(found[0] not in c.sentence for found in _STRAY_PAIR.finditer(c.reply))


def dangling_verb(c: Comparison) -> bool:
    """ "They became widely regarded", without the "as" that completes it."""
    return any(
        last.word.endswith("ed") and c.follows(term, last) and term.gap.startswith(" as ")
        for last in c.used[-1:]
        for term in c.evidence
    )


RULES = (wrong_form, disagreement, wrong_pronoun, broken_measure, stray_word, dangling_verb)


def _is_plural(term: Term) -> bool:
    return bool(re.search(r"[^sui'’]s\Z", term.word)) and not term.is_name


def _unclosed(text: str) -> set[str]:
    marks = {
        left for left, right in ("()", "[]", "{}", "“”") if text.count(left) != text.count(right)
    }
    marks |= {mark for mark in '"`' if text.count(mark) % 2}
    return marks | set(re.findall(r"(?<!\S)['‘](?=\w)(?!.*['’](?!\w))", text))


def has_wrong_article(reply: str, sentence: str) -> bool:
    """Spelling only hints at sound, so the sentence's own choice always stands."""
    return any(
        bool(found[1]) != bool(_VOWEL_SOUND.match(found[2].lower()))
        and not re.search(rf"\b{found[0]}", sentence, re.IGNORECASE)
        for found in _ARTICLE.finditer(reply)
    )

"""Slips of grammar that a small decoder makes. Each rule is true of a bad reply."""

import re

from kgchat.chat import lexicon
from kgchat.chat.alignment import Comparison

_FINISHED = re.compile(r"(?<![,;:])(?<! an)(?<! a)(?<! the)(?<! and)(?<! or)[.!?。！？][\"'”’)]*\Z")
_ARTICLE = re.compile(r"(?:(?<![\w'’/-])a|(?:\A|(?<=[.!?] ))A)(n?) (\d+|[A-Z]?[a-z]{2,})")
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|once|one\Z|uni(?![mnd])|u[bcfklrstv][aeiou])[aeiou]|hour|hono|honest|heir|8|1[18]\Z"
)
_MODAL_AND_PARTICIPLE = re.compile(r"\b(?:can|will|should|must|need to|have to) [\w-]+[^e]ed\b")


def is_unfinished(reply: str, sentence: str) -> bool:
    return not _FINISHED.search(reply.strip()) or bool(_unclosed(reply) - _unclosed(sentence))


def wrong_form(c: Comparison) -> bool:
    """ "A punctures", "you can fried", "you get entered", "orange lights meaning"."""
    if any(found not in c.sentence for found in _MODAL_AND_PARTICIPLE.findall(c.reply)):
        return True
    for term, source in c.pairs:
        is_plural = re.search(r"[^sui'’]s\Z", term.word) and term.word.islower()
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


def dangling_verb(c: Comparison) -> bool:
    """ "They became widely regarded", without the "as" that completes it."""
    return any(
        last.word.endswith("ed") and c.follows(term, last) and term.gap.startswith(" as ")
        for last in c.used[-1:]
        for term in c.evidence
    )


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

"""Which way a link between records is asked, where the wording holds the link's own word.

Text vectors put "manager" and "manages" in one place, so grammar decides where it can.
"""

import re

from kgchat.knowledge.words import FUNCTION_WORDS, HAN

_SUPERIOR = re.compile("manager|boss|supervisor|superior|lead|上级|主管|经理|领导")
_SERVING = r"(?:report\w*|answer\w*) to|work\w* (?:for|under)"
_PREPOSITION = re.compile(r" (?:by|to|on|of|in|for|from|with)$")


def is_inverse(label: str, before: str, after: str) -> bool | None:
    """Whether the name that stands between `before` and `after` is the link's object."""
    before, after = before.lower(), after.lower()
    if HAN.search(label):
        if re.match(f"的?{re.escape(label)}", after):
            return False
        return True if label in before or f"的{label}" in after else None
    word = next((w for w in label.lower().split()[::-1] if w not in FUNCTION_WORDS), label)
    stem = re.escape(re.sub("(?:ers?|ors?|ed|es|s|e)$", "", word))
    passive = label.endswith(" by")
    is_verb = bool(_PREPOSITION.search(label)) or bool(re.search("(?<![eo]r)s$", word))
    noun = rf"\b(?:{re.escape(word)}s?{'|boss' * bool(_SUPERIOR.search(label))})\b"
    if not _PREPOSITION.search(label):
        if re.match(rf"(?:['’]s)? (?:\w+ )?{noun}(?! of)", after) and after[:1] != " ":
            return False
        if re.search(rf"{noun} (?:of|for) (?:the )?$", before):
            return False
        if re.search(rf"whose {noun}", before) or re.search(rf"(?:the|an?|as) {noun}", after):
            return True
    if _SUPERIOR.search(label) and re.search(_SERVING, before + after):
        return bool(re.search(_SERVING, before))
    verb = rf"\b{stem}(?:e|es|s|ed|ing)?\b( by)?"
    for side, leads in ((after, True), (before, False)):
        if match := re.search(verb, side):
            # The name does what the verb says if it comes first, unless the voice is passive.
            acts = leads != bool(match[1])
            # A manager, and whoever follows "by", is the one who acts, and is the object.
            doer_is_object = passive or (not is_verb and bool(re.search("[eo]r$", word)))
            return acts == doer_is_object if is_verb or doer_is_object else None
    return None

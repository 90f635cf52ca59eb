"""One value of a KB as text."""

import re
import unicodedata

EMPTY_FIELDS = "empty fields"
# Matched in this letter case: "None", "NA" and "Nan" are real answers, codes and names.
BLANKS = frozenset(["", "-", "--", "–", "—", "N/A", "n/a", "null", "NULL", "NaN", "\\N"])
BLANKS |= {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}  # failed formulas
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_NUMBER = re.compile(r"[-+−$€£¥]?\s?\.?\d[\d.,'\s]*[%€]?")
_CODE = re.compile(r"[A-Z]{1,3}|(?=\D*\d)[!-~]+")


def normalised(text: str) -> str:
    # A JSON escape can spell half a surrogate pair, which no terminal can print.
    printable = text.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", printable).replace("\N{NO-BREAK SPACE}", " ")


def clean(text: str) -> str:
    return (text if text.isascii() else normalised(text)).strip()


def text_of(value: object) -> str:
    """A scalar as text, and "" for any way of saying that there is none."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value != value:
        return ""
    text = clean(str(value))
    return "" if text in BLANKS else text


def has_words(text: str) -> bool:
    """Unlike a blank line, or a rule such as "-----"."""
    return _LETTER_OR_DIGIT.search(text) is not None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_code(text: str) -> bool:
    """Like "m12" or "FR": made for machines, so nobody calls a thing by it."""
    return _CODE.fullmatch(text) is not None

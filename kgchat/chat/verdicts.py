"""Putting a decoder's samples through its check, for documents and KBs alike."""

from collections import Counter
from collections.abc import Callable

from kgchat.chat.turn import PASSED


def passing(
    samples: list[str],
    fault: Callable[[str], str | None],
    checked: bool,
    checks: Counter[str],
    refused: dict[str, str] | None = None,
) -> Counter[str]:
    """The samples that may be shown, each with its count.

    `checks` counts the verdicts, and `refused` gets each other sample with its fault.
    """
    kept = Counter[str]()
    for sample, count in Counter(samples).items():
        verdict = fault(sample) or PASSED
        checks[verdict] += count
        if verdict == PASSED or not checked:
            kept[sample] = count
        elif refused is not None:
            refused[sample] = verdict
    return kept

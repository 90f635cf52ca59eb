"""What a message wants. The paper leaves this to its decoder; kgchat must know it to compute."""

from typing import Literal, get_args

Act = Literal[
    "lookup",  # a fact of an entity, in either direction
    "find",  # the records that meet conditions, or rank first
    "count",
    "verify",  # yes or no
    "describe",
    "comment",  # a remark about an entity, which invites a fact
    "recommend",
    "beyond",  # opinions, reasons, sums, two hops, general knowledge
    "greet",
    "thanks",
    "bye",
    "agree",
    "help",
    "wellbeing",
]
ACTS: tuple[Act, ...] = get_args(Act)
SMALL_TALK = ACTS[ACTS.index("greet") :]

"""Seconds to open a chat and to take a turn, on the bundled KB and on others of films.

    python benchmarks/kb_speed.py [KB ...]

Each KB gets the same conversations, about its own films, in turn, so that none has a warmer machine.
"""

import random
import sys
import time
from statistics import quantiles

from kgchat import Chat

CONVERSATIONS = 25
SCRIPT = [
    "Who directed {}?",
    "When was it released?",
    "Is there any film like it?",
    "How many comedy films came out before 2000?",
]


def main() -> None:
    chats, seconds = {}, {}
    for name in ["movies.json", *sys.argv[1:]]:
        start = time.perf_counter()
        chats[name], seconds[name] = Chat(kb=name, seed=0), []
        print(f"{name}: opened in {time.perf_counter() - start:.1f} s")
    rng = random.Random(0)
    for _ in range(CONVERSATIONS):
        for name, chat in chats.items():
            chat.reset()
            film = chat.kb.label(int(rng.choice(chat.kb.neighbours.records)))
            for message in SCRIPT:
                start = time.perf_counter()
                chat.say(message.format(film))
                seconds[name].append(time.perf_counter() - start)
    for name, chat in chats.items():
        cuts = quantiles(seconds[name], n=20)
        print(f"{len(chat.kb.graph):9,} facts: median {cuts[9]:.3f} s, p95 {cuts[18]:.3f} s")


if __name__ == "__main__":
    main()

"""`kgchat chat` and `kgchat ask`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kgchat.errors import KgchatError
from kgchat.paths import SAMPLE_POOL
from kgchat.progress import notice, stderr

PoolPaths = Annotated[
    list[Path] | None,
    Option("--pool", help="A text or Markdown file, or a folder of them. May be repeated."),
]
Checkpoint = Annotated[Path | None, Option(help="A folder that `kgchat train` wrote.")]
Samples = Annotated[int, Option(help="The most replies in a turn; 0 only quotes the evidence.")]
Top = Annotated[int, Option(help="The most spans listed.")]
Seed = Annotated[int | None, Option(help="Makes the replies repeatable.")]
Diverse = Annotated[bool, Option("--diverse", help="Draw another span for each reply.")]
AsJson = Annotated[bool, Option("--json", help="Print each turn as one line of JSON.")]


def chat(
    pool: PoolPaths = None,
    checkpoint: Checkpoint = None,
    samples: Samples = 3,
    top: Top = 3,
    seed: Seed = None,
    diverse: Diverse = False,
    as_json: AsJson = False,
) -> None:
    """Open a chat. Piped input is read as one message a line.

    Example: kgchat chat --pool handbook.md
    """
    from kgchat.chat.chat import Chat
    from kgchat.cli.repl import run_repl

    if not pool:
        notice("No --pool given: using the bundled sample, a guide to a made-up lighthouse.")
    if stderr.is_terminal:
        notice("Loading…")
    opened = Chat(
        pool or SAMPLE_POOL,
        checkpoint=checkpoint,
        samples=samples,
        top=top,
        seed=seed,
        diverse=diverse,
    )
    run_repl(opened, as_json)


def ask(
    message: Annotated[str | None, Argument(help="One question.")] = None,
    batch: Annotated[
        Path | None, Option(help="Dialogues, one a line; each gets its next message.")
    ] = None,
    pool: PoolPaths = None,
    checkpoint: Checkpoint = None,
    samples: Samples = 3,
    top: Top = 3,
    seed: Seed = None,
    diverse: Diverse = False,
    as_json: AsJson = False,
) -> None:
    """Answer one message, or a file of dialogues.

    Example: kgchat ask --pool handbook.md "How long do refunds take?"
    """
    from kgchat.chat.batch import answer_batch
    from kgchat.chat.chat import Chat, clean_message
    from kgchat.chat.responder import TurnOptions
    from kgchat.cli.views import print_turn

    if batch and message is None:
        options = TurnOptions(samples, top, seed, diverse)
        for turn in answer_batch(batch, pool or [], checkpoint, options):
            print_turn(turn, as_json)
    elif message is not None and not batch:
        message = clean_message(message)
        opened = Chat(
            pool or [], checkpoint=checkpoint, samples=samples, top=top, seed=seed, diverse=diverse
        )
        print_turn(opened.say(message), as_json)
    else:
        cause = "Both a message and a batch were given" if batch else "There is nothing to ask"
        raise KgchatError(f"{cause}. Give either a message or --batch FILE.")

"""`kgchat chat` and `kgchat ask`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from kgchat.errors import KgchatError
from kgchat.paths import SAMPLE_KB
from kgchat.progress import notice, stderr

PoolPaths = Annotated[
    list[Path] | None,
    Option("--pool", help="Documents: a file, a folder or a glob. May be repeated."),
]
KbPaths = Annotated[
    list[Path] | None,
    Option("--kb", help="A knowledge base: records or triples. May be repeated."),
]
Checkpoint = Annotated[
    list[Path] | None, Option(help="A folder that `kgchat train` wrote; one for each model.")
]
Samples = Annotated[int, Option(help="The most replies in a turn; 0 only quotes the evidence.")]
Top = Annotated[int, Option(help="The most spans, facts and entities listed.")]
Seed = Annotated[int | None, Option(help="Makes the replies repeatable.")]
Diverse = Annotated[bool, Option("--diverse", help="Draw another span for each reply.")]
AsJson = Annotated[bool, Option("--json", help="Print each turn as one line of JSON.")]


commands = Typer()


@commands.command()
def chat(
    file: Annotated[Path | None, Argument(help="With --resume, a chat from /save.")] = None,
    kb: KbPaths = None,
    pool: PoolPaths = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the last chat, or with FILE.")
    ] = False,
    private: Annotated[
        bool, Option("--private", envvar="KGCHAT_PRIVATE", help="Keep no history and no chat.")
    ] = False,
    checkpoint: Checkpoint = None,
    samples: Samples = 3,
    top: Top = 3,
    seed: Seed = None,
    diverse: Diverse = False,
    as_json: AsJson = False,
) -> None:
    """Open a chat. Piped input is read as one message or command a line.

    Example: kgchat chat --kb movies.json --pool handbook.md
    """
    if file and not resume:
        raise KgchatError(f"{file} needs an option before it: --pool, --kb or --resume.")
    typed, on_sample = sys.stdin.isatty(), not (kb or pool or resume)
    if on_sample:
        notice("No --kb or --pool given, so the bundled movie KB is used.")
        kb = [SAMPLE_KB]
    if stderr.is_terminal:
        print("Loading…", end="\r", file=sys.stderr, flush=True)  # the banner writes over it
    from kgchat.chat.chat import Chat
    from kgchat.cli import repl
    from kgchat.cli.commands import Session
    from kgchat.cli.keeping import Keeper, last_chat

    resumed = (file or last_chat()) if resume else None
    open_chat = partial(Chat.resume, resumed) if resumed else Chat
    opened = open_chat(
        pool, kb=kb, checkpoint=checkpoint, samples=samples, top=top, seed=seed, diverse=diverse
    )
    keeper = Keeper(resumed) if typed and not private else None
    session = Session(opened, as_json, on_sample, keeper, saved_as=str(file or ""))
    if typed:
        repl.run_in_terminal(session)
    elif not repl.run_piped(session):
        raise Exit(1)


@commands.command()
def ask(
    message: Annotated[str | None, Argument(help="One question.")] = None,
    batch: Annotated[
        Path | None, Option(help="Dialogues, one a line; each gets its next message.")
    ] = None,
    kb: KbPaths = None,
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
    from kgchat.chat.chat import Chat, clean_message
    from kgchat.chat.options import TurnOptions
    from kgchat.cli.views import print_turn

    if batch and message is None:
        from kgchat.chat.batch import answer_batch

        options = TurnOptions(samples, top, seed, diverse)
        for turn in answer_batch(batch, kb or [], pool or [], checkpoint or [], options):
            print_turn(turn, as_json)
    elif message is not None and not batch:
        message = clean_message(message)
        opened = Chat(
            pool, kb=kb, checkpoint=checkpoint, samples=samples, top=top, seed=seed, diverse=diverse
        )
        print_turn(opened.say(message), as_json)
    else:
        cause = "Both a message and a batch were given" if batch else "There is nothing to ask"
        raise KgchatError(f"{cause}. Give either a message or --batch FILE.")

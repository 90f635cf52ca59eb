"""`kgchat eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

commands = Typer()


@commands.command("eval")
def evaluate(
    dataset: Annotated[
        str | None, Argument(help="A name or folder; by default the last run's, else wow.")
    ] = None,
    split: Annotated[str | None, Option(help="By default test, else seen.")] = None,
    checkpoint: Annotated[
        Path | None, Option(help="By default the last run's, else the shipped one.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Score a fixed sample of N turns.")] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the replies.")] = 0,
    samples: Annotated[int, Option(help="Replies in a turn; 0 scores retrieval alone.")] = 3,
    unchecked: Annotated[
        bool, Option("--unchecked", help="Score the decoder without the reply check.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure retrieval and replies on a labelled split.

    Example: kgchat eval --split unseen
    """
    from kgchat.chat.options import TurnOptions
    from kgchat.cli.reports import print_report
    from kgchat.evaluation.evaluate import evaluate

    report = evaluate(
        dataset, split, checkpoint, limit, TurnOptions(samples, seed=seed, checked=not unchecked)
    )
    if as_json:
        print(report.to_json())
    else:
        print_report(report)

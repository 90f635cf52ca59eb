"""`kgchat preprocess`, `train` and `eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kgchat.progress import notice

Source = Annotated[
    str | None,
    Option("--from", metavar="PATH|URL", help="The official files: an archive, folder or URL."),
]


def preprocess(
    dataset: Annotated[str, Argument(help="wow, nkd, kdconv, redial or metaqa.")],
    source: Source = None,
    out: Annotated[Path | None, Option(help="Where to write; by default kgchat's home.")] = None,
) -> None:
    """Convert a data set's official files to the dialogue format.

    Example: kgchat preprocess wow --from wizard_of_wikipedia.tgz
    """
    from kgchat.data.preprocess import preprocess

    notice(f"Wrote {preprocess(dataset, source, out).folder}")


def train(
    datasets: Annotated[list[str], Argument(help="Known names, or folders of SPLIT.jsonl files.")],
    source: Source = None,
    preset: Annotated[str | None, Option(help="The settings to start from: default.")] = None,
    config: Annotated[Path | None, Option(help="A YAML file of settings to change.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
    init: Annotated[Path | None, Option(help="Start from this checkpoint's weights.")] = None,
    out: Annotated[Path | None, Option(help="The run's folder; by default under runs/.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with --out or the last run.")] = False,
) -> None:
    """Train CoLV on `evidence` labels, or NKD on `facts` and `entities`.

    Example: kgchat train wow --set knowledge.epochs=2
    """
    from kgchat.training.plan import plan_run

    record, folder = plan_run(
        datasets, source, preset, config, assignments or [], init, out, resume
    )

    from kgchat.training.run import train

    train(record, folder)
    notice(f"Done. Try it: kgchat chat --checkpoint {folder}", "")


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
    from kgchat.cli.views import print_report
    from kgchat.evaluation.evaluate import evaluate

    report = evaluate(
        dataset, split, checkpoint, limit, TurnOptions(samples, seed=seed, checked=not unchecked)
    )
    if as_json:
        print(report.to_json())
    else:
        print_report(report)

"""`kgchat train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from kgchat.cli.preprocessing import Source
from kgchat.progress import notice

commands = Typer()


@commands.command()
def train(
    datasets: Annotated[list[str], Argument(help="Known names, or folders of SPLIT.jsonl files.")],
    source: Source = None,
    preset: Annotated[str | None, Option(help="Where settings start: default or paper.")] = None,
    config: Annotated[Path | None, Option(help="A YAML file of settings to change.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
    init: Annotated[Path | None, Option(help="Fine-tune a run, or colv, nkd-en or nkd-zh.")] = None,
    out: Annotated[Path | None, Option(help="The run's folder; by default under runs/.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with --out or the last run.")] = False,
) -> None:
    """Train CoLV on `evidence` labels, or NKD on `facts` and `entities`.

    Example: kgchat train wow --set knowledge.epochs=2

    Example: kgchat train my-dialogues/ --init colv

    Example: accelerate launch --multi_gpu -m kgchat train wow --preset paper
    """
    from kgchat.training.plan import plan_run
    from kgchat.training.processes import all_processes, on_main
    from kgchat.training.run import train

    given = (datasets, source, preset, config, assignments or [], init, out, resume)
    with all_processes():
        record, folder = on_main(lambda: plan_run(*given))
        train(record, folder)
        notice(f"Done. Try it: kgchat chat --checkpoint {folder}", "")

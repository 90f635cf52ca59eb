"""`kgchat eval`, `score`, `compare` and `reproduce`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from kgchat.cli.preprocessing import Source
from kgchat.errors import KgchatError
from kgchat.progress import notice

commands = Typer()

Limit = Annotated[int | None, Option(min=1, help="Score a fixed sample of N turns.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
Plot = Annotated[Path | None, Option(help="Draw the figures to this .png, .svg or .pdf.")]
FileDataSet = Annotated[
    str | None, Argument(help="A name or folder; by default the one that the file names.")
]
FileSplit = Annotated[str | None, Option(help="By default the file's, else test, else seen.")]


@commands.command("eval")
def evaluate(
    dataset: Annotated[
        str | None, Argument(help="A name or folder; by default the last run's, else wow.")
    ] = None,
    split: Annotated[str | None, Option(help="By default test, else seen.")] = None,
    checkpoint: Annotated[
        Path | None, Option(help="By default the last run's, else the shipped one.")
    ] = None,
    baseline: Annotated[
        Literal["bm25", "dense"] | None, Option(help="Score untrained selection, which quotes.")
    ] = None,
    limit: Limit = None,
    seed: Annotated[int, Option(min=0, help="Seeds the replies.")] = 0,
    samples: Annotated[int, Option(help="Replies in a turn; 0 scores retrieval alone.")] = 3,
    checked: Annotated[
        bool | None,
        Option(
            "--checked/--unchecked",
            help="With or without the reply check; by default without for the paper preset.",
            show_default=False,
        ),
    ] = None,
    predictions: Annotated[
        Path | None, Option(help="Write each turn's prediction to this .jsonl file.")
    ] = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Measure retrieval and replies on a labelled split.

    Example: kgchat eval --split unseen
    """
    from kgchat.cli.reports import check_plot, report_on
    from kgchat.evaluation import evaluate
    from kgchat.evaluation.predictions import check_writable
    from kgchat.evaluation.splits import open_split
    from kgchat.runtime.checkpoint import read_config

    # A bad argument should cost neither a download nor an evaluation.
    if checkpoint and baseline == "bm25":
        raise KgchatError("The bm25 baseline uses no checkpoint. Leave out one of the two.")
    if checkpoint:
        read_config(checkpoint)
    if predictions:
        check_writable(predictions)
    check_plot(plot)

    scored = open_split(evaluate.choose_data_set(dataset, split), split, limit)
    notice(f"Data set: {scored.data_set.folder}, split {scored.name}")
    if baseline:
        said = evaluate.of_baseline(baseline, scored, checkpoint)
    else:
        folder = evaluate.choose_checkpoint(checkpoint, scored.data_set)
        said = evaluate.of_checkpoint(folder, scored, samples, seed, checked)
    if predictions:
        said.write(predictions)
    report_on(scored, said, plot, as_json)


@commands.command()
def score(
    file: Annotated[Path, Argument(help="Predictions, one turn a line.")],
    dataset: FileDataSet = None,
    split: FileSplit = None,
    limit: Limit = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Measure a file of predictions, from `eval` or from another system.

    Example: kgchat score theirs.jsonl wow --split seen
    """
    from kgchat.cli.reports import check_plot, report_on
    from kgchat.evaluation.evaluate import of_files

    check_plot(plot)
    scored, (said,) = of_files([file], dataset, split, limit)
    report_on(scored, said, plot, as_json)


@commands.command()
def compare(
    first: Annotated[Path, Argument(help="The predictions to compare with.")],
    second: Annotated[Path, Argument(help="Other predictions for the same turns.")],
    dataset: FileDataSet = None,
    split: FileSplit = None,
    limit: Limit = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Test whether two files of predictions differ, by a paired bootstrap.

    Example: kgchat compare bm25.jsonl colv.jsonl
    """
    from kgchat.cli.reports import check_plot, print_comparison
    from kgchat.evaluation import plots
    from kgchat.evaluation.comparison import Comparison
    from kgchat.evaluation.evaluate import of_files

    check_plot(plot)
    if first == second:
        raise KgchatError(f"{first} is given twice. Give two files.")
    scored, (one, other) = of_files([first, second], dataset, split, limit)
    table = Comparison.of(scored, {str(first): [one], str(second): [other]})
    if as_json:
        print(table.to_json())
    else:
        print_comparison(table)
    if plot:
        plots.draw(table, plot)


@commands.command()
def reproduce(
    experiment: Annotated[str, Argument(help="colv-wow, colv-holle, nkd, or a YAML file.")],
    out: Annotated[Path | None, Option(help="Its folder; by default runs/NAME.")] = None,
    seeds: Annotated[str | None, Option(help="With commas between them, like 0,1,2.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a shared setting.")
    ] = None,
    source: Source = None,
    data: Annotated[
        list[str] | None, Option(help="Train on these names or folders, and score the first.")
    ] = None,
    split: Annotated[list[str] | None, Option(help="Score these splits.")] = None,
    limit: Limit = None,
    samples: Annotated[int | None, Option(help="Replies in a turn.")] = None,
    launcher: Annotated[
        str | None, Option(help='What starts each training run, like "accelerate launch".')
    ] = None,
) -> None:
    """Train and score each row of a table over seeds. Repeat the command to go on after a stop.

    Example: kgchat reproduce colv-wow --seeds 0,1,2
    """
    from kgchat.cli.reports import print_results
    from kgchat.evaluation.experiment import load_experiment
    from kgchat.evaluation.reproduce import reproduce

    plan = load_experiment(
        experiment,
        datasets=data,
        splits=split,
        seeds=seeds.split(",") if seeds else None,
        limit=limit,
        samples=samples,
    )
    out = out or Path("runs", Path(experiment).stem)
    print_results(reproduce(plan, out, assignments or [], source, launcher), plan.metrics)
    notice(f"Done. The table is {out / 'results.md'}, with JSON and plots beside it.", "")

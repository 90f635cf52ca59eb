"""Peak memory of `kgchat train wow`, on a tenth of the dialogues and on all of them.

    python benchmarks/training_memory.py [--preset paper] [--tiny] [--epochs 0.1] [--dialogues N]

The files are made up, in Wizard of Wikipedia's shape. Tiny backbones take minutes and not hours.
They are also the harder test, because the data's share of the memory is then largest.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from costs import Cost, python
from tables import ROOT, markdown
from wow_shape import TRAINING_DIALOGUES

from kgchat.paths import home

STAGES = {"default": ("shortlist", "knowledge", "response"), "paper": ("joint",)}


def tiny_settings(preset: str, folder: Path) -> list[str]:
    code = "import pathlib, sys; sys.path[0] = sys.argv[1]; import tiny; "
    python("-c", code + "tiny.write_config(pathlib.Path(sys.argv[2]))", ROOT / "tests", folder)
    if preset == "default":
        return [f"model.{name}={folder / name}" for name in ("embedder", "reader", "writer")]
    bert = [f"model.{name}={folder / 'embedder'}" for name in ("encoder", "tokenizer")]
    return [*bert, "model.embedding_size=16", "model.decoder_layers=1", "model.latent_size=4"]


def measured(dialogues: int, preset: str, settings: list[str], folder: Path) -> Cost:
    with TemporaryDirectory(dir=folder) as own:
        python(ROOT / "benchmarks" / "wow_shape.py", Path(own, "raw"), "--dialogues", dialogues)
        python("-m", "kgchat", "preprocess", "wow", "--from", Path(own, "raw"), KGCHAT_HOME=own)
        options = ["--preset", preset, "--out", Path(own, "run"), *(f"--set={s}" for s in settings)]
        return python("-m", "kgchat", "train", "wow", *options, KGCHAT_HOME=own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=STAGES, default="default")
    parser.add_argument("--tiny", action="store_true", help="use the tests' tiny backbones")
    parser.add_argument("--epochs", type=float, help="of each stage; by default the preset's")
    parser.add_argument("--dialogues", type=int, default=TRAINING_DIALOGUES)
    parser.add_argument("--set", action="append", default=[], help="as for kgchat train")
    given = parser.parse_args()
    home().mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=home()) as folder:  # gigabytes, so not where memory may hold them
        settings = tiny_settings(given.preset, Path(folder)) if given.tiny else []
        for stage in STAGES[given.preset] if given.epochs else ():
            settings += [f"{stage}.epochs={given.epochs}", f"{stage}.validations=1"]
        sizes = given.dialogues // 10, given.dialogues
        runs = [measured(size, given.preset, settings + given.set, Path(folder)) for size in sizes]
    rows = [
        [f"{size:,}", round(run.megabytes), f"{run.megabytes / runs[0].megabytes - 1:.1%}"]
        for size, run in zip(sizes, runs, strict=True)
    ]
    print(markdown(["Dialogues", "Peak MB", "Growth"], rows))


if __name__ == "__main__":
    main()

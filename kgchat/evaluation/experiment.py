"""An experiment file: the data, the shared settings, and the rows of one table."""

import json
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from kgchat.chat.options import MAX_SAMPLES
from kgchat.errors import KgchatError, first_problem
from kgchat.evaluation.baselines import Baseline
from kgchat.evaluation.metrics import DESCRIPTIONS
from kgchat.settings import Settings, read_yaml

BUNDLED = Path(__file__).with_name("experiments")


class RowPlan(Settings, coerce_numbers_to_str=True):
    name: str
    settings: dict[str, Any] = Field({})
    baseline: Baseline | None = None

    @property
    def folder(self) -> str:
        return "-".join(re.findall(r"\w+(?:\.\w+)*", self.name.casefold()))

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if self.baseline and self.settings:
            raise ValueError("a baseline is not trained, so it takes no settings")
        if not self.folder:
            raise ValueError("a row's name needs a letter or a digit")
        return self


class Experiment(Settings):
    format: Literal[1] = 1
    datasets: Annotated[list[str], Field(min_length=1)]  # all are trained on; the first is scored
    splits: Annotated[list[str], Field(min_length=1)]
    preset: str = "default"
    settings: dict[str, Any] = Field({})
    seeds: Annotated[list[NonNegativeInt], Field(min_length=1)] = Field([0, 1, 2])
    limit: PositiveInt | None = None
    samples: Annotated[int, Field(ge=0, le=MAX_SAMPLES)] = 3
    metrics: list[str] = Field([])  # the table's columns; by default the paper's
    rows: Annotated[list[RowPlan], Field(min_length=1)]

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if len({row.folder for row in self.rows}) < len(self.rows):
            raise ValueError("two rows have names with the same words")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is given twice")
        for metric in set(self.metrics).difference(DESCRIPTIONS):
            (nearest,) = get_close_matches(metric, DESCRIPTIONS, n=1, cutoff=0)
            raise ValueError(f"there is no metric {metric}; the nearest is {nearest}")
        return self


def load_experiment(name: str, **overrides: Any) -> Experiment:
    """A bundled experiment or a file. An override that is empty changes nothing."""
    bundled = {path.stem: path for path in sorted(BUNDLED.glob("*.yaml"))}
    path = bundled.get(name, Path(name))
    if not path.is_file():
        raise KgchatError(
            f"There is no experiment {name}. Give a YAML file, or one of: {', '.join(bundled)}."
        )
    given = {key: value for key, value in overrides.items() if value not in (None, [])}
    try:
        return Experiment.model_validate(read_yaml(path) | given)
    except ValidationError as error:
        raise KgchatError(
            f"{name} is not a sound experiment ({first_problem(error)}). Change that, in the file "
            "or on the command line."
        ) from None


def assignments_of(settings: dict[str, Any]) -> list[str]:
    """As `train --set` takes them."""
    return [
        f"{key}={json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in settings.items()
    ]

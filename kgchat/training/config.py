"""Training settings: a preset, then a config file, then `--set`, each overriding the last."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from kgchat.errors import KgchatError, first_problem
from kgchat.models.colv.config import ColvConfig
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.settings import Settings, parse_yaml, read_yaml

PRESETS = Path(__file__).parent / "presets"

Share = Annotated[float, Field(ge=0, lt=1)]


class DataConfig(Settings):
    max_dialogues: dict[str, PositiveInt]
    validation_turns: PositiveInt


class CheckedDataConfig(DataConfig):
    supported_replies_only: bool


class ColvDataConfig(CheckedDataConfig):
    withheld: dict[str, Annotated[float, Field(ge=0, le=1)]]


class StageConfig(Settings):
    epochs: NonNegativeFloat
    mix: dict[str, NonNegativeFloat]
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    validations: PositiveInt
    patience: PositiveInt | None = None  # stop after this many validations with no new best
    examples_at_once: PositiveInt | None = None  # a larger batch is taken in parts
    pretrained_learning_rate: PositiveFloat | None = None  # by default, `learning_rate`
    schedule: Literal["linear", "constant"] = "linear"  # linear warms up, then falls to zero
    betas: tuple[Share, Share] = (0.9, 0.999)
    weight_decay: NonNegativeFloat = 0.01
    max_gradient_norm: PositiveFloat = 1.0


class KnowledgeStageConfig(StageConfig):
    span_weight: NonNegativeFloat


class ResponseStageConfig(StageConfig):
    kl_annealing: NonNegativeFloat
    free_nats: NonNegativeFloat

    def kl_weight(self, done: float) -> float:
        return min(1.0, done / self.kl_annealing) if self.kl_annealing else 1.0


class SpeakingStageConfig(StageConfig):
    dialogues: PositiveInt


class ColvTraining(Settings):
    seed: NonNegativeInt
    model: ColvConfig
    data: ColvDataConfig
    shortlist: StageConfig
    knowledge: KnowledgeStageConfig
    response: ResponseStageConfig


class NkdTraining(Settings):
    seed: NonNegativeInt
    model: NkdConfig
    data: CheckedDataConfig
    linking: StageConfig
    matching: StageConfig
    diffusion: StageConfig
    response: SpeakingStageConfig


class PaperColvDataConfig(DataConfig):
    candidates: PositiveInt | None


class PaperColvTraining(Settings):
    seed: NonNegativeInt
    model: PaperColvConfig
    data: PaperColvDataConfig
    joint: ResponseStageConfig


class PaperNkdStageConfig(StageConfig):
    retrieval_weight: NonNegativeFloat


class PaperNkdTraining(Settings):
    seed: NonNegativeInt
    model: PaperNkdConfig
    data: DataConfig
    joint: PaperNkdStageConfig


TrainingConfig = ColvTraining | NkdTraining | PaperColvTraining | PaperNkdTraining
SCHEMAS: dict[tuple[str, str], type[TrainingConfig]] = {
    ("colv", "default"): ColvTraining,
    ("colv", "paper"): PaperColvTraining,
    ("nkd", "default"): NkdTraining,
    ("nkd", "paper"): PaperNkdTraining,
}


def load_config(
    kind: str,
    preset: str = "default",
    file: Path | None = None,
    assignments: Sequence[str] = (),
    model: Mapping[str, Any] | None = None,
) -> TrainingConfig:
    """`model` overrides the preset's: a checkpoint's shape, or what the data's language needs."""
    presets = {path.stem: path for path in sorted((PRESETS / kind).glob("*.yaml"))}
    if preset not in presets:
        raise KgchatError(
            f"There is no preset {preset!r}. Did you mean {_nearest(preset, presets)}? "
            f"Choose from: {', '.join(presets)}."
        )
    schema, settings = SCHEMAS[kind, preset], read_yaml(presets[preset])
    settings["model"] |= model or {}
    for overrides in [read_yaml(file) if file else {}, *map(_nested, assignments)]:
        if name := next(_unknown(schema, overrides), None):
            nearest = _nearest(name, _names(schema))
            raise KgchatError(f"There is no setting {name}. Did you mean {nearest}?")
        _override(settings, overrides)
    try:
        return schema.model_validate(settings)
    except ValidationError as error:
        raise KgchatError(f"Bad setting {first_problem(error)}. Change its value.") from None


def _nested(assignment: str) -> dict[str, Any]:
    key, equals, text = assignment.partition("=")
    if not equals:
        raise KgchatError(f"--set {assignment} has no value. Write it like knowledge.epochs=2.")
    value = parse_yaml(text, f"--set {assignment}")
    for name in reversed(key.strip().split(".")):
        value = {name: value}
    return value


def _override(settings: dict[str, Any], overrides: dict[str, Any]) -> None:
    for name, value in overrides.items():
        if isinstance(value, dict) and isinstance(settings.get(name), dict):
            _override(settings[name], value)
        else:
            settings[name] = value


def _sections(schema: type[Settings]) -> dict[str, type[Settings]]:
    fields = ((name, field.annotation) for name, field in schema.model_fields.items())
    return {
        name: shape
        for name, shape in fields
        if isinstance(shape, type) and issubclass(shape, Settings)
    }


def _names(schema: type[Settings]) -> Iterator[str]:
    """Dotted, as `--set` takes them."""
    yield from schema.model_fields
    for section, shape in _sections(schema).items():
        yield from (f"{section}.{name}" for name in _names(shape))


def _unknown(schema: type[Settings], overrides: dict[str, Any]) -> Iterator[str]:
    for name, value in overrides.items():
        if name not in schema.model_fields:
            inner = next(iter(value), None) if isinstance(value, dict) else None
            yield f"{name}.{inner}" if inner else str(name)
        elif isinstance(value, dict) and (shape := _sections(schema).get(name)):
            yield from (f"{name}.{inner}" for inner in _unknown(shape, value))


def _nearest(typed: str, names: Iterable[str]) -> str:
    """The last part counts most, so that a right name in the wrong section is found."""

    def likeness(name: str) -> float:
        last = SequenceMatcher(None, typed.rpartition(".")[2], name.rpartition(".")[2])
        return 2 * last.ratio() + SequenceMatcher(None, typed, name).ratio()

    return max(names, key=likeness)

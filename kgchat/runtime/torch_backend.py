"""The models on torch: building them, storing them, and running their modules on numpy arrays."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from peft.tuners.lora import LoraLayer
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from kgchat.errors import KgchatError
from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.generator import DecoderStep, PromptEncoder
from kgchat.models.colv.model import Colv
from kgchat.models.layers import trained_weights
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.nkd.model import Nkd
from kgchat.paths import replacing
from kgchat.runtime.backbones import backbone_folder
from kgchat.runtime.checkpoint import CONFIG_FILE, WEIGHTS_FILE, AdaptedConfig, write_config
from kgchat.runtime.graphs import ColvGraphs, Graph, NkdGraphs

# Dropout inside the backbones is slow on a CPU, and adapters this small do without it.
_NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def best_device() -> torch.device:
    if os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true":  # accelerate launch --cpu
        return torch.device("cpu")
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def build_nkd(config: NkdConfig) -> Nkd:
    encoder = pretrained(transformers.AutoModel, config.encoder, **_NO_DROPOUT)
    return Nkd(config, encoder).to(best_device()).eval()


def build_colv(config: ColvConfig) -> Colv:
    return (
        Colv(
            config,
            pretrained(transformers.AutoModel, config.embedder),
            pretrained(transformers.AutoModelForQuestionAnswering, config.reader, **_NO_DROPOUT),
            pretrained(transformers.AutoModelForSeq2SeqLM, config.writer, dropout_rate=0.0),
        )
        .to(best_device())
        .eval()
    )


def save_checkpoint(model: Any, folder: Path) -> None:
    """`model` is a module with a `config`."""
    weights = {name: w.detach().half().cpu() for name, w in trained_weights(model).items()}
    write_config(model.config, folder)
    with replacing(folder / WEIGHTS_FILE) as scratch:
        save_file(weights, scratch)


def load_weights(model: nn.Module, folder: Path, only: Collection[str] | None = None) -> None:
    path = folder / WEIGHTS_FILE
    try:
        stored = load_file(path)
    except SafetensorError as error:
        raise KgchatError(f"{path} is damaged ({error}). Restore it or train again.") from None
    shapes = {name: weight.shape for name, weight in trained_weights(model).items()}
    if shapes != {name: weight.shape for name, weight in stored.items()}:
        raise KgchatError(f"{path} does not fit the model settings. Use its own {CONFIG_FILE}.")
    model.load_state_dict({name: stored[name] for name in only or stored}, strict=False)


def load_model(config: AdaptedConfig, folder: Path) -> Colv | Nkd:
    """For inference: its adapters are merged into the backbones."""
    model = build_colv(config) if isinstance(config, ColvConfig) else build_nkd(config)
    load_weights(model, folder)
    _merge_adapters(model)
    return model


def graph_modules(model: Colv | Nkd) -> dict[str, nn.Module]:
    if isinstance(model, Colv):
        writing = PromptEncoder(model.generator), DecoderStep(model.generator)
        modules = (model.embedder, model.shortlist, model.selector, *writing)
        return dict(zip(ColvGraphs._fields, modules, strict=True))
    retrieval = (model.embedder, model.context_encoder, model.matcher, model.diffuser)
    speaking = (model.speaker.context, model.speaker.decoder)
    return dict(zip(NkdGraphs._fields, (*retrieval, *speaking), strict=True))


def graphs_of(model: Colv | Nkd) -> dict[str, Graph]:
    return {name: as_graph(module) for name, module in graph_modules(model).items()}


def load_graphs(config: AdaptedConfig, folder: Path) -> dict[str, Graph]:
    return graphs_of(load_model(config, folder))


def as_graph(module: nn.Module) -> Graph:
    device = next(module.parameters()).device

    @torch.no_grad()
    def run(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        outputs = module(*(torch.from_numpy(array).to(device) for array in arrays))
        return tuple(output.cpu().numpy() for output in outputs)

    return run


def pretrained(auto_class: Any, name: str, **overrides: float) -> Any:
    folder = backbone_folder(name)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            attn_implementation="eager",  # at our lengths it trains faster on a CPU than SDPA
            **overrides,
        )
    except (OSError, TypeError, ValueError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise KgchatError(
            f"Cannot load the backbone {name} ({cause}). An encoder must be a BERT or RoBERTa, and "
            f"the writer a T5; if {folder} is damaged, delete it."
        ) from None


def _merge_adapters(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, LoraLayer):
            module.merge()
            model.set_submodule(name, module.get_base_layer())

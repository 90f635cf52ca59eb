"""What runs the graphs: ONNX Runtime in int8, or torch in float32 on the best device."""

import os
from pathlib import Path

from kgchat.errors import KgchatError
from kgchat.runtime.checkpoint import AdaptedConfig
from kgchat.runtime.graphs import Graph


def backend_name() -> str:
    name = os.environ.get("KGCHAT_BACKEND") or "onnx"
    if name not in ("onnx", "torch"):
        raise KgchatError(f"KGCHAT_BACKEND is {name!r}. Set it to onnx or torch.")
    return name


def load_graphs(config: AdaptedConfig, checkpoint: Path) -> dict[str, Graph]:
    """By name. Only the backend that is used is imported."""
    if backend_name() == "torch":
        from kgchat.runtime import torch_backend

        return torch_backend.load_graphs(config, checkpoint)
    from kgchat.runtime import onnx_backend

    return onnx_backend.load_graphs(config, checkpoint)

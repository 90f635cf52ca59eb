"""Writing a checkpoint's graphs, as ONNX Runtime will load them."""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from torch import Tensor, nn

from kgchat.cache import damaged
from kgchat.models.colv.model import Colv
from kgchat.progress import with_bar
from kgchat.runtime.checkpoint import AdaptedConfig
from kgchat.runtime.export.examples import colv_examples, nkd_examples
from kgchat.runtime.export.int8 import quantize, quantize_smoothly
from kgchat.runtime.onnx_backend import FILE_ERRORS, graph_file, session_options
from kgchat.runtime.torch_backend import graph_modules, load_model

OPSET = 23  # the first with RMSNormalization


def export(config: AdaptedConfig, checkpoint: Path, out: Path) -> None:
    model = load_model(config, checkpoint).cpu()
    small, large = (
        colv_examples(model, n) if isinstance(model, Colv) else nkd_examples(model, n)
        for n in (3, 4)
    )
    if isinstance(model, Colv):
        quantize_smoothly(model.selector.encoder)
        # A decoder step is so small that scaling each row would take as long as the product.
        quantize(model.generator.decoder, by_row=False)
    quantize(model, by_row=True)
    for name, module in with_bar(list(graph_modules(model).items()), "Exporting"):
        _write(module.eval(), small[name], large[name], graph_file(out, name))


def _write(
    module: nn.Module, example: tuple[Tensor, ...], larger: tuple[Tensor, ...], path: Path
) -> None:
    shapes: Any = torch.export.ShapesCollection()
    for small, large in zip(example, larger, strict=True):
        varying = (axis for axis in range(small.ndim) if small.shape[axis] != large.shape[axis])
        shapes[small] = dict.fromkeys(varying, torch.export.Dim.DYNAMIC)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.export.export(module, example, dynamic_shapes=shapes)
        program = torch.onnx.export(traced, opset_version=OPSET, verbose=False)
    assert program
    # ONNX Runtime's own rewrites are done here, once, and not at every start.
    options = session_options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    setting = "session.optimized_model_external_initializers_file_name"
    options.add_session_config_entry(setting, f"{path.stem}.weights")
    graph = program.model_proto.SerializeToString()
    try:
        # That fusion is slower than the two operators that it replaces.
        onnxruntime.InferenceSession(graph, options, disabled_optimizers=["SkipLayerNormFusion"])
    except FILE_ERRORS as error:
        raise damaged(path, error) from None

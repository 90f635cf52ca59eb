"""The models on ONNX Runtime: int8 graphs, exported once for each checkpoint."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as failures

from kgchat.cache import cached_folder, code_digest, damaged, digest
from kgchat.models.colv.config import ColvConfig
from kgchat.progress import notice
from kgchat.runtime.backbones import backbone_stamp
from kgchat.runtime.checkpoint import WEIGHTS_FILE, AdaptedConfig, kind_of
from kgchat.runtime.graphs import ColvGraphs, Graph, NkdGraphs
from kgchat.runtime.workers import CORES_EACH, is_worker

ALL_CORES = 0
FILE_ERRORS = (
    failures.Fail,
    failures.InvalidProtobuf,
    failures.NoSuchFile,
    failures.RuntimeException,
)


def load_graphs(config: AdaptedConfig, checkpoint: Path) -> dict[str, Graph]:
    def build(out: Path) -> None:
        notice(f"Exporting {checkpoint.name} for this CPU (first use only)")
        from kgchat.runtime.export.graphs import export

        export(config, checkpoint, out)

    origins: tuple[bytes | str, ...] = (
        (checkpoint / WEIGHTS_FILE).read_bytes(),
        config.model_dump_json(exclude={"abstain_above", "answer_above"}),
        *map(backbone_stamp, config.backbones),
        code_digest("models/*.py", f"models/{kind_of(config)}/*.py", "runtime/export/*.py"),
        onnxruntime.__version__,
        str(np.show_config("dicts")["SIMD Extensions"]),  # the graphs are rewritten for this CPU
    )
    folder = cached_folder("graphs", digest(origins), build)
    names = (ColvGraphs if isinstance(config, ColvConfig) else NkdGraphs)._fields
    return {name: _graph(graph_file(folder, name)) for name in names}


def graph_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.onnx"


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # a failure is raised too
    options.enable_mem_pattern = False  # no two calls have the same shapes
    # Each graph has its own threads, which must not spin while another graph runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Without it, int8 products overflow on CPUs that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return options


@cache
def _loader() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)


def _graph(path: Path) -> Graph:
    """It loads in the background, and the first call waits for it."""
    loading = cache(lambda threads: _loader().submit(_session, path, threads))
    loading(ALL_CORES)

    def run(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        session, names = loading(CORES_EACH if is_worker() else ALL_CORES).result()
        return tuple(session.run(None, dict(zip(names, arrays, strict=True))))

    return run


def _session(path: Path, threads: int) -> tuple[onnxruntime.InferenceSession, list[str]]:
    options = session_options()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except FILE_ERRORS as error:
        raise damaged(path, error) from None
    return session, [given.name for given in session.get_inputs()]

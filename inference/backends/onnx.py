"""ONNX Runtime: on the CPU, partly in integers, and on any graphics card through WebGPU.

A graph NAME.onnx holds no weights, and is given them as it is loaded. NAME.json beside it lists
them, with the graph's checksum. NAME.int8.onnx, where there is one, is the same for the CPU.
"""

import json
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import LipwrightError, damaged
from ...motion.performance import Floats
from ..stored import FOLDER, INT8, Weights
from ..windows import Capacity

# Unless this is set when it is imported, ONNX Runtime sends usage reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)  # Errors are raised, and need not be printed too.
# One pool of working memory for all graphs. With a pool each, a long sound takes 200 MB more.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    None,
)

_MOST_THREADS = 8
_MOST_CALLS = 4
"""How many calls may run at once. Each needs memory of its own."""
_THREADED = ("encoder", "encoder.step", "listener", "precise")
"""The other graphs are too small to gain from threads."""
_SLOWER = ("MatMulAddFusion",)
"""The reshaping round its fused product costs a stream's small steps more than it saves."""
_GPU_BATCHES = 4
"""With more, the encoder's attention would outgrow the 128 MB that any card lets a buffer have."""


@dataclass(frozen=True, eq=False)
class OnnxRunner:
    graphs: Path
    card: Any = None
    """ONNX Runtime's device, or None for the CPU."""

    @property
    def description(self) -> str:
        if self.card is None:
            return "CPU, int8"
        hardware = self.card.device
        return f"{hardware.metadata.get('Description') or hardware.vendor or 'GPU'}, WebGPU"

    @cached_property
    def capacity(self) -> Capacity:
        if self.card is None:
            return Capacity(calls=min(usable_threads(), _MOST_CALLS))
        return Capacity(batches=_GPU_BATCHES)

    def load(self, name: str, weights: Weights) -> Callable[..., list[Floats]]:
        path = self.graphs / f"{name}{INT8}.onnx"
        if self.card is not None or not path.with_suffix(".json").exists():
            path = self.graphs / f"{name}.onnx"
        return network(path, weights, self.card, usable_threads() if name in _THREADED else 1)


def cpu(folder: Path) -> OnnxRunner:
    return OnnxRunner(_graphs_for(folder))


def cards(folder: Path) -> list[OnnxRunner]:
    return [OnnxRunner(_graphs_for(folder), each) for each in _webgpu_devices()[:1]]


def network(
    path: Path, weights: Weights | None = None, card: Any = None, threads: int = 1
) -> Callable[..., list[Floats]]:
    """The graph in a file, as a function of its inputs in order. Any left out are empty."""
    graph, shapes = read_graph(path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin make it many times slower beside a busy Blender.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # Every sound has another length.
    values = _values(path, weights, shapes) if weights else []
    if values:
        options.add_external_initializers(list(shapes), values)
    if card is None:  # WebGPU gives wrong answers with the shared pool.
        options.add_session_config_entry("session.use_env_allocators", "1")
    else:
        options.add_provider_for_devices([card], {"powerPreference": "high-performance"})
    providers = ["CPUExecutionProvider"] if card is None else None
    session = onnxruntime.InferenceSession(
        graph, options, providers, enable_fallback=0, disabled_optimizers=_SLOWER
    )
    names = [each.name for each in session.get_inputs()]
    empty = {
        each.name: np.zeros([n if isinstance(n, int) else 0 for n in each.shape], np.float32)
        for each in session.get_inputs()
    }
    return lambda *inputs: session.run(None, empty | dict(zip(names, inputs, strict=False)))


def write(path: Path, graph: bytes, shapes: Mapping[str, Sequence[int]] | None = None) -> None:
    """`shapes` are those of the weights that the graph is to be given."""
    path.write_bytes(graph)
    about = {"checksum": zlib.crc32(graph), "weights": shapes or {}}
    path.with_suffix(".json").write_bytes(json.dumps(about).encode() + b"\n")


def read_graph(path: Path) -> tuple[bytes, dict[str, list[int]]]:
    try:
        graph, about = path.read_bytes(), json.loads(path.with_suffix(".json").read_bytes())
        if zlib.crc32(graph) == about["checksum"]:
            return graph, about["weights"]
    except (OSError, KeyError, ValueError) as error:
        raise damaged(path) from error
    raise damaged(path)


def _values(path: Path, weights: Weights, shapes: dict[str, list[int]]) -> list[Any]:
    try:
        integers = weights.integers(x.removesuffix(INT8) for x in shapes if x.endswith(INT8))
        arrays = [integers[name] if name in integers else weights.floats(name) for name in shapes]
    except KeyError:
        arrays = []
    if [list(each.shape) for each in arrays] != list(shapes.values()):
        raise LipwrightError(
            f"{weights.path} does not fit the graph {path}. If you trained it, run "
            "scripts/export_graphs.py on its folder. Otherwise install Lipwright again."
        )
    return [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in arrays]


def _graphs_for(folder: Path) -> Path:
    """Weights with the usual dimensions need no graphs of their own."""
    return (folder if (folder / "graphs").is_dir() else FOLDER) / "graphs"


def usable_threads() -> int:
    """OMP_NUM_THREADS limits them, as it does for numpy and torch."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit):
        return int(limit)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


@cache
def _webgpu_devices() -> list[Any]:
    try:
        import onnxruntime_ep_webgpu as webgpu

        onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    except Exception:  # It has no wheel for this system, or the system lacks a library of its.
        return []
    return [each for each in onnxruntime.get_ep_devices() if each.ep_name == webgpu.get_ep_name()]

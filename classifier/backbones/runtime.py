"""The one place that imports OpenVINO."""

import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np

from classifier.arrays import Floats


def block_telemetry() -> None:
    """Importing OpenVINO reports to its makers, unless its telemetry package fails to import."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


def export(keras_model: Any, path: Path) -> None:
    block_telemetry()
    keras_model.export(str(path), format="openvino", verbose=False)


def save_network(keras_model: Any, folder: Path) -> list[Path]:
    """For download, and in the form that is served."""
    keras_model.save(folder / "network.keras")
    export(keras_model, folder / "network.xml")
    return sorted(folder.glob("network.*"))


def save_as_float16(source: Path, target: Path) -> None:
    openvino().save_model(openvino().Core().read_model(source), target, compress_to_fp16=True)


def openvino() -> ModuleType:
    block_telemetry()
    import openvino as module

    imported: ModuleType = module
    return imported


def integer_instructions() -> Literal["vnni", "avx2"] | None:
    """The best that the CPU has for products of eight-bit integers."""
    cpus = Path("/proc/cpuinfo")
    flags = cpus.read_text() if cpus.exists() else ""
    if "_vnni" in flags and not _held_to_older_instructions():
        return "vnni"
    return "avx2" if "avx2" in flags else None


def _held_to_older_instructions() -> bool:
    """OpenVINO's kernels obey this variable, but its list of capabilities doesn't."""
    return os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in ("AVX2", "AVX512_CORE")


def compile_for_cpu(model: Any, *, exact: bool, streams: int = 1) -> Any:
    """Uses bfloat16 where the CPU has instructions for it, unless `exact` asks for float32."""
    core = openvino().Core()
    has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    exact = exact or not has_bfloat16 or _held_to_older_instructions()
    settings = {
        "INFERENCE_PRECISION_HINT": "f32" if exact else "bf16",
        "PERFORMANCE_HINT": "LATENCY",
        "NUM_STREAMS": streams,
        # Several workers share the cores, and pinned threads would all land on the same ones.
        "ENABLE_CPU_PINNING": False,
    }
    return core.compile_model(model, "CPU", settings)


class InHalves:
    """Runs a model on each half of a batch with half of the cores. For one caller at a time.

    Cores that share one picture wait for each other at every layer.
    """

    def __init__(self, model: Any, *, exact: bool) -> None:
        compiled = compile_for_cpu(model, exact=exact, streams=2)
        self._requests = [compiled.create_infer_request() for _ in range(2)]
        self._takes_one = compiled.input().get_partial_shape().is_static

    def __call__(self, batch: Floats) -> Floats:
        if self._takes_one and len(batch) > len(self._requests):
            return np.concatenate([*map(self, np.split(batch, [len(self._requests)]))])
        requests = self._requests[: len(batch)]
        for request, half in zip(requests, np.array_split(batch, len(requests)), strict=True):
            request.start_async(half)
        for request in requests:
            request.wait()
        return np.concatenate([request.get_output_tensor().data for request in requests])

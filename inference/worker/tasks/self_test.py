"""Check every file of weights, and that each engine opens and shuts the mouth on a known line."""

from dataclasses import replace

from ....errors import LipwrightError
from ....motion.archives import read_shipped
from ....motion.lips import REFERENCE
from ....options.settings import OPTIONS
from ...backends.onnx import read_graph
from ...stored import FOLDER, read_weights
from . import Job

_LEAST_OPENING_MM = 6


def run(job: Job) -> None:
    for path in FOLDER.glob("*.safetensors"):
        read_weights(path)
    for path in FOLDER.glob("*.npz"):
        read_shipped(path)
    for path in FOLDER.glob("*/*.onnx"):
        read_graph(path)
    job.engine.backend.try_card()
    engines = OPTIONS["engine"].choices
    for done, engine in enumerate(engines):
        job.report("Testing", done / len(engines))
        take = job.engine.perform(job.samples, replace(job.settings, engine=engine))
        gap_mm = REFERENCE.gap_mm(take.neutral + take.style)
        if not gap_mm.max() - gap_mm.min() > _LEAST_OPENING_MM:
            raise LipwrightError(
                f"The {engine} engine leaves the mouth still on a test line, on "
                f"{job.engine.description}. Choose the device cpu, or install Lipwright again."
            )

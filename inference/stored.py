"""Reading a file of trained weights, with numpy alone. `networks/weights.py` writes them.

A file states its dimensions, the encoder that it needs and a checksum. Its tensors are float16,
except that a large matrix NAME may be stored as NAME.int8, transposed, with NAME.scale beside it.
"""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray

from ..errors import LipwrightError, damaged, refuse_newer
from ..motion.performance import Floats

FOLDER = Path(__file__).parents[1] / "weights"
FORMAT_VERSION = 2
INT8, SCALE = ".int8", ".scale"
_LARGEST_INT8 = 63
"""Seven bits. With eight, the sums of products overflow on a CPU that has only AVX2."""

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Weights:
    path: Path
    encoder_id: str
    size: dict[str, Any]
    """The arguments of the network's class."""
    tensors: dict[str, Array]
    """The tensors as they are stored."""

    @property
    def names(self) -> list[str]:
        return sorted(name.removesuffix(INT8) for name in self.tensors if not name.endswith(SCALE))

    def floats(self, name: str) -> Floats:
        if name in self.tensors:
            return self.tensors[name].astype(np.float32)
        return np.ascontiguousarray((self.tensors[name + INT8] * self.tensors[name + SCALE]).T)

    def integers(self, names: Iterable[str]) -> dict[str, Array]:
        """NAME.int8 and NAME.scale of each matrix, rounded now if it is not stored so."""
        found: dict[str, Array] = {}
        for name in names:
            source = rounded(name, self.floats(name)) if name in self.tensors else self.tensors
            found |= {name + part: source[name + part] for part in (INT8, SCALE)}
        return found

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name in self.names:
            digest.update(self.floats(name).data)
        return digest.hexdigest()[:12]


def read_weights(path: Path, encoder_id: str | None = None) -> Weights:
    """Read a file of weights. With an `encoder_id`, they must have been trained on that encoder."""
    try:
        with safetensors.safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {})["lipwright"])
            refuse_newer(path, header["version"], FORMAT_VERSION)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["version"] > 1 and header["checksum"] != checksum(tensors):
            raise ValueError("The checksum is wrong")
        weights = Weights(path, header["encoder"], header["size"], tensors)
    except (OSError, KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise damaged(path) from error
    if encoder_id not in (None, weights.encoder_id):
        raise LipwrightError(
            f"{path} was trained on encoder {weights.encoder_id}, not on {encoder_id}. "
            "Use files from one training run."
        )
    return weights


def rounded(name: str, matrix: Floats) -> dict[str, Array]:
    scale = np.abs(matrix).max(axis=1).clip(1e-12) / _LARGEST_INT8
    integers = np.rint(matrix / scale[:, None]).astype(np.int8)
    return {name + INT8: np.ascontiguousarray(integers.T), name + SCALE: scale}


def checksum(tensors: Mapping[str, Array]) -> int:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].data, total)
    return total

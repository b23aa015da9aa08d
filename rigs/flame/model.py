"""Reading a FLAME model from its .pkl or .npz, without chumpy or scipy and without running it."""

import codecs
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...errors import LipwrightError
from ...motion.performance import Floats
from ..mouth import Indices, Points
from ..rotations import matrices

JOINTS = ("root", "neck", "jaw", "left_eye", "right_eye")
PARENTS = (-1, 0, 1, 1, 1)
IDENTITIES = 300
"""`shapedirs` holds this many identity shapes, and then the expressions."""

_NEEDED = ("v_template", "f", "shapedirs", "posedirs", "weights", "J_regressor")
_REMEDY = "Choose the model file from the FLAME download, such as generic_model.pkl."


@dataclass(frozen=True, eq=False)
class Model:
    """A FLAME model in metres, along the face's left, up and forward."""

    template: Points
    triangles: Indices
    identities: Floats
    """(300, vertices, 3)"""
    expressions: Floats
    """(100, vertices, 3)"""
    correctives: Floats
    """(36, vertices, 3), nine for each joint after the root."""
    weights: Points
    """(vertices, 5)"""
    regressor: Points
    """(5, vertices)"""

    @property
    def joints(self) -> Points:
        return self.regressor @ self.template

    def vertices(self, expression: Floats, rotations: Points) -> Floats:
        """(frames, vertices, 3) from (frames, 100) coefficients and (frames, 5, 3) rotations."""
        shaped = self.template.astype(np.float32) + np.tensordot(expression, self.expressions, 1)
        joints = self.regressor @ shaped
        bent = shaped + np.tensordot(corrective_weights(rotations[:, 1:]), self.correctives, 1)
        turns, shifts = matrices(rotations), np.zeros_like(joints)
        posed = np.zeros_like(shaped)
        for joint, parent in enumerate(PARENTS):
            shifts[:, joint] = joints[:, joint] - _turned(turns[:, joint], joints[:, joint])
            if parent >= 0:
                shifts[:, joint] = shifts[:, parent] + _turned(turns[:, parent], shifts[:, joint])
                turns[:, joint] = turns[:, parent] @ turns[:, joint]
            moved = bent @ turns[:, joint].transpose(0, 2, 1) + shifts[:, joint, None]
            posed += self.weights[:, joint, None] * moved
        return posed


def corrective_weights(rotations: Points) -> Floats:
    """(frames, 9 x joints) from (frames, joints, 3): each rotation less the identity, by rows."""
    return (matrices(rotations) - np.eye(3)).reshape(len(rotations), -1).astype(np.float32)


def read_model(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            stored = (
                _read_npz(file) if path.suffix.lower() == ".npz" else ArrayUnpickler(file).load()
            )
        if missing := [name for name in _NEEDED if name not in stored]:
            raise LipwrightError(f"{path} has no {', '.join(missing)}. {_REMEDY}")
        template, faces, shapes, poses, weights, regressor = (_array(stored[n]) for n in _NEEDED)
    except OSError as error:
        raise LipwrightError(f"{path} cannot be read ({error.strerror}). {_REMEDY}") from error
    except LipwrightError:
        raise
    except Exception as error:  # A damaged pickle can raise anything.
        raise LipwrightError(f"{path} is not a FLAME model ({error}). {_REMEDY}") from error
    count = template.size // 3
    if not (
        template.shape == (count, 3)
        and (shapes.shape[:-1], poses.shape) == (template.shape, (count, 3, 36))
        and shapes.shape[2] > IDENTITIES
        and weights.shape == regressor.T.shape == (count, len(JOINTS))
        and faces.shape[1:] == (3,)
        and ((faces >= 0) & (faces < count)).all()
        and all(np.isfinite(each).all() for each in (template, shapes, poses, weights, regressor))
    ):
        raise LipwrightError(f"{path} does not have FLAME's joints and expressions. {_REMEDY}")
    identities, expressions, correctives = (
        np.ascontiguousarray(np.moveaxis(each, 2, 0), np.float32)
        for each in (shapes[..., :IDENTITIES], shapes[..., IDENTITIES:], poses)
    )
    triangles = faces.astype(np.intp)
    return Model(template, triangles, identities, expressions, correctives, weights, regressor)


def _turned(turns: Points, vectors: Points) -> Points:
    return (turns @ vectors[..., None])[..., 0]


class _Inert:
    """Stands for a chumpy array or a sparse matrix, and only keeps its data."""

    state: dict[str, Any]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state


class _Columns(_Inert):
    """A matrix of compressed sparse columns."""


class ArrayUnpickler(pickle.Unpickler):
    """Builds numbers and arrays. A pickle that names any other class or function is refused."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")

    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if package in ("chumpy", "scipy"):
            return _Columns if name.startswith("csc_") else _Inert
        if (package, name) not in _HARMLESS:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return _HARMLESS[package, name]


_HARMLESS = {
    ("numpy", "dtype"): np.dtype,
    ("numpy", "ndarray"): _Inert,
    ("numpy", "_reconstruct"): lambda *_: np.empty(0),
    ("numpy", "_frombuffer"): lambda data, dtype, shape, order: np.frombuffer(data, dtype).reshape(
        shape, order=order
    ),
    ("numpy", "scalar"): lambda *_: None,
    ("_codecs", "encode"): lambda text, _: codecs.encode(text, "latin1"),
    **{(package, "set"): set for package in ("builtins", "__builtin__")},
    **{(package, "object"): _Inert for package in ("builtins", "__builtin__")},
    **{(package, "_reconstructor"): lambda kind, *_: kind() for package in ("copyreg", "copy_reg")},
}


def _read_npz(file: IO[bytes]) -> dict[str, Any]:
    stored = {}
    with zipfile.ZipFile(file) as archive:
        for name in _NEEDED:
            if f"{name}.npy" in archive.namelist():
                with archive.open(f"{name}.npy") as member:
                    try:
                        stored[name] = np.load(member)
                    except ValueError:  # It holds objects. Their pickle follows the header.
                        stored[name] = ArrayUnpickler(member).load().item()
    return stored


def _array(value: Any) -> Points:
    if not isinstance(value, _Inert):
        return np.asarray(value, np.float64)
    state = value.state
    if "indptr" in state:
        dense = np.zeros(state.get("_shape") or state["shape"])
        lines = np.repeat(np.arange(len(state["indptr"]) - 1), np.diff(state["indptr"]))
        (dense.T if isinstance(value, _Columns) else dense)[lines, state["indices"]] = state["data"]
        return dense
    if "idxs" in state:  # chumpy's selection from another array
        return _array(state["a"]).ravel()[state["idxs"]].reshape(state["preferred_shape"])
    return _array(state["x"])

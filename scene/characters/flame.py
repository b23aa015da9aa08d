"""FLAME and SMPL-X rigs, laid out as their own add-ons make them: reading one, and building one."""

import re
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...motion.performance import Floats
from ...rigs.flame.model import JOINTS, PARENTS, Model, corrective_weights
from ...rigs.flame.solve import Head, solve
from ...rigs.mapping import Control
from ...rigs.rig import Rig
from ...rigs.skeleton import Skeleton
from .bones import read_bones
from .controls import bone_path, key_control
from .measure import group_weights, identity, key_moves, triangles
from .members import has_keys

_EXPRESSION = re.compile(r"Exp\d+")
_MOVING = re.compile(r"(Exp|Pose)\d+")
_COEFFICIENT_LIMIT = 10
_TO_BLENDER = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], np.float32)


@dataclass(frozen=True)
class _Layout:
    name: str
    joints: dict[str, tuple[str, int]]
    """For each role, its bone and its number in the model, in which the root is 0."""
    corrective: str
    first: int

    def correctives(self, role: str) -> list[str]:
        start = self.first + 9 * (self.joints[role][1] - 1)
        return [self.corrective.format(start + n) for n in range(9)]


_FLAME = _Layout("FLAME", {name: (name, n) for n, name in enumerate(JOINTS) if n}, "Pose{}", 1)
_SMPL_X = _Layout(
    "SMPL-X",
    {"neck": ("neck", 12), "head": ("head", 15), "jaw": ("jaw", 22)}
    | {"left_eye": ("left_eye_smplhf", 23), "right_eye": ("right_eye_smplhf", 24)},
    "Pose{:03}",
    0,
)


@dataclass(frozen=True)
class Flame:
    armature: Any
    mesh: Any
    layout: _Layout
    expressions: tuple[str, ...]

    @classmethod
    def find(cls, members: list[Any]) -> "Flame | None":
        root = members[0]
        for layout in (_FLAME, _SMPL_X) if root.type == "ARMATURE" else ():
            if all(bone in root.data.bones for bone, _ in layout.joints.values()):
                for obj in filter(has_keys, members):
                    names = obj.data.shape_keys.key_blocks.keys()
                    if expressions := tuple(filter(_EXPRESSION.fullmatch, names)):
                        return cls(root, obj, layout, expressions)
        return None

    @property
    def description(self) -> str:
        return f"{self.layout.name}, {len(self.expressions)} expressions"

    @property
    def fingerprint(self) -> tuple[Any, ...]:
        """A value that changes when the head becomes someone else."""
        who = [key.value for key in self._keys if not _MOVING.fullmatch(key.name)]
        return self.armature.name, self.mesh.name, self.expressions, *who

    def rig(self) -> Rig:
        roles = {role: bone for role, (bone, _) in self.layout.joints.items()}
        skeleton = Skeleton(self.layout.name, roles, {}, False, False)
        # The correctives hold only while each bone's own axes are the model's.
        axes = np.array(self.armature.data.bones["jaw"].matrix_local)[:3, :3].T
        bones = read_bones(self.armature, skeleton, axes)
        to_face = (
            axes @ np.array(self.armature.matrix_world.inverted() @ self.mesh.matrix_world)[:3]
        )
        linear, keys = to_face[:, :3].T, self._keys
        moving = {key for key in keys if _MOVING.fullmatch(key.name)}
        rest = identity(self.mesh, moving) @ linear + to_face[:, 3]

        def moves(names: Any) -> Floats:
            found = [key_moves(keys[n]) if n in keys else np.zeros_like(rest) for n in names]
            return np.array(found, np.float32) @ linear.astype(np.float32)

        head = Head(
            rest,
            triangles(self.mesh.data),
            moves(self.expressions),
            moves(self.layout.correctives("jaw")),
            group_weights(self.mesh, ["jaw"]),
            bones["jaw"].head,
            np.array([bones[roles[eye]].head for eye in ("left_eye", "right_eye")]),
            self.mesh.name,
        )
        controls = [self._rotation("jaw", item) for item in range(3)]
        controls += [key_control(self.mesh, name) for name in self.expressions]
        return solve(head, controls, list(skeleton.turn_links(bones)))

    def correctives(self, values: dict[Control, Floats]) -> dict[Control, Floats]:
        """The pose correctives that go with these rotations. No driver sets them."""
        still = np.zeros_like(next(iter(values.values())))
        weights = {}
        for role, (bone, _) in self.layout.joints.items():
            turns = [values.get(self._rotation(bone, item), still) for item in range(3)]
            made = corrective_weights(np.column_stack(turns).astype(np.float64)[:, None])
            for name, column in zip(self.layout.correctives(role), made.T, strict=True):
                if name in self._keys:
                    weights[key_control(self.mesh, name)] = column
        return weights

    @property
    def _keys(self) -> Any:
        return self.mesh.data.shape_keys.key_blocks

    def _rotation(self, bone: str, item: int) -> Control:
        return Control(self.armature.name, f"{bone_path(bone)}.rotation", item)


def make_room(key: Any, values: Floats) -> None:
    """Blender clamps a shape key to its slider, and a coefficient has no such bounds."""
    if values.min() < key.slider_min:
        key.slider_min = -_COEFFICIENT_LIMIT
    if values.max() > key.slider_max:
        key.slider_max = _COEFFICIENT_LIMIT


def build(model: Model, context: Any) -> bpy.types.Object:
    """Add the model's rig at the 3D cursor, upright and facing -Y, and return its armature."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    armature: Any = bpy.data.objects.new("FLAME", bpy.data.armatures.new("FLAME"))
    head: Any = bpy.data.objects.new("FLAME Head", bpy.data.meshes.new("FLAME Head"))
    for obj in context.selected_objects:
        obj.select_set(False)
    for obj in (armature, head):
        context.collection.objects.link(obj)
    armature.location = context.scene.cursor.location
    armature.select_set(True)
    context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent, joint in zip(JOINTS, PARENTS, model.joints @ _TO_BLENDER, strict=True):
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail = joint, joint + np.array((0, 0, 0.03))
        bone.parent = armature.data.edit_bones[parent] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")

    rest = (model.template @ _TO_BLENDER).astype(np.float32)
    head.data.from_pydata(rest, [], model.triangles.tolist(), shade_flat=False)
    head.parent = armature
    head.modifiers.new("Armature", "ARMATURE").object = armature
    for name, weights in zip(JOINTS, model.weights.T, strict=True):
        armature.pose.bones[name].rotation_mode = "XYZ"
        group = head.vertex_groups.new(name=name)
        for vertex in np.flatnonzero(weights).tolist():
            group.add([vertex], weights[vertex], "REPLACE")
    head.shape_key_add(name="Base")
    sets = {"Shape": model.identities, "Exp": model.expressions, "Pose": model.correctives}
    for prefix, shapes in sets.items():
        for number, moves in enumerate(shapes, 1):
            key = head.shape_key_add(name=f"{prefix}{number}", from_mix=False)
            key.points.foreach_set("co", (rest + moves @ _TO_BLENDER).ravel())
            key.slider_min, key.slider_max, key.value = -_COEFFICIENT_LIMIT, _COEFFICIENT_LIMIT, 0
    return armature

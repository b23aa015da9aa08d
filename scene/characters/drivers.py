"""A driver beats keys, so a driven shape is moved through the control that its driver reads."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import bpy

from ...rigs.mapping import Control, Link
from .controls import Property, bone_path, find, restoring, update

_TRANSFORMS = {"LOC": "location", "ROT": "rotation", "SCALE": "scale"}
_INDEXED = re.compile(r"(.*)\[(\d+)\]")
_NUDGE = 1e-3
_CLOSE_ENOUGH = 0.15
_DEEPEST = 4


def driver_of(target: Property) -> Any:
    animation = target.owner.animation_data
    if not animation or not animation.drivers:
        return None
    items = range(4) if target.is_rotation else [target.item]
    curves = (animation.drivers.find(target.data_path, index=item) for item in items)
    return next((curve for curve in curves if curve and not curve.mute), None)


def around_drivers(
    links: Sequence[Link], members: list[bpy.types.Object]
) -> tuple[list[Link], list[str]]:
    """The links, with controls in place of what they drive, and the paths that cannot be moved."""
    targets = {control: find(control, members) for control in {link.control for link in links}}
    driven = {control: target for control, target in targets.items() if driver_of(target)}
    routed = [link for link in links if link.control not in driven]
    moved = {(link.source, targets[link.control]) for link in routed}
    routes: dict[Control, tuple[Control, Property, float, float] | None] = {}
    blocked = []
    for link in (link for link in links if link.control in driven):
        target = driven[link.control]
        inputs = dict(inputs_of(target, members))
        if any((link.source, each) in moved for each in inputs.values()):
            continue
        if link.control not in routes:
            routes[link.control] = _route(target, inputs, link)
        if route := routes[link.control]:
            control, found, rest, travel = route
            routed.append(Link(link.source, control, travel * link.gain, rest))
            moved.add((link.source, found))
        else:
            blocked.append(f'{target.data_path} of "{link.control.object}"')
    return routed, list(dict.fromkeys(blocked))


def inputs_of(
    target: Property, members: list[Any], depth: int = 0
) -> Iterator[tuple[Control, Property]]:
    """The undriven properties that the driver reads, through any other drivers."""
    for variable in driver_of(target).driver.variables:
        for obj in members:
            if (place := _place(variable, obj)) and (found := Property.at(obj, *place)):
                if not driver_of(found):
                    yield Control(obj.name, *place), found
                elif depth < _DEEPEST:
                    yield from inputs_of(found, members, depth + 1)


def _place(variable: Any, obj: Any) -> tuple[str, int] | None:
    """The path and item that a driver's variable reads, if they are on `obj`."""
    source = variable.targets[0]
    if variable.type == "TRANSFORMS" and source.id == obj:
        kind, _, axis = source.transform_type.partition("_")
        bone = bone_path(source.bone_target) + "." if source.bone_target else ""
        return bone + _TRANSFORMS[kind], max("XYZ".find(axis), 0)
    starts = {getattr(obj.data, "shape_keys", None): "data.shape_keys.", obj.data: "data.", obj: ""}
    if variable.type != "SINGLE_PROP" or not source.id or source.id not in starts:
        return None
    indexed = _INDEXED.fullmatch(source.data_path)
    path, item = (indexed[1], int(indexed[2])) if indexed else (source.data_path, 0)
    return (starts[source.id] + path).replace(".[", "[", path.startswith("[")), item


def _route(
    target: Property, inputs: dict[Control, Property], link: Link
) -> tuple[Control, Property, float, float] | None:
    """An input that moves `target` in proportion: its rest, and its travel for one unit."""
    for control, found in inputs.items():
        rest = 1.0 if found.name == "scale" else 0.0
        with restoring([found]):
            start = _response(found, rest, target)
            for nudge in (_NUDGE, -_NUDGE):
                slope = (_response(found, rest + nudge, target) - start) / nudge
                if abs(slope) < 1e-2 or abs(start - link.offset) > _CLOSE_ENOUGH:
                    continue
                half = link.gain / 2
                reached = _response(found, rest + half / slope, target) - start
                if abs(reached - half) < _CLOSE_ENOUGH * abs(half):
                    return control, found, rest, 1 / slope
    return None


def _response(control: Property, value: float, target: Property) -> float:
    control.set(value)
    evaluated = Property.at(target.owner.evaluated_get(update()), target.data_path, target.item)
    return float(evaluated.value) if evaluated else 0.0

"""The types of what `properties.py` declares, which Blender's own annotations do not give.

Python's `typing` keeps this module alive until the very end. So it imports nothing of Blender's:
the bpy wheel hangs at exit if it is still held then.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

if TYPE_CHECKING:
    import bpy

_Item = TypeVar("_Item", covariant=True)


class Group(Protocol):
    """A property group. Besides its declared properties, it holds any others by name."""

    @property
    def id_data(self) -> Any: ...
    def __getitem__(self, name: str) -> Any: ...
    def __setitem__(self, name: str, value: Any) -> None: ...
    def get(self, name: str, default: Any = None) -> Any: ...
    def pop(self, name: str, default: Any) -> Any: ...
    def path_from_id(self, name: str = "") -> str: ...
    def property_unset(self, name: str) -> None: ...


class Collection(Protocol[_Item]):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[_Item]: ...
    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def add(self) -> _Item: ...
    def remove(self, index: int) -> None: ...
    def clear(self) -> None: ...


class StoredLine(Group, Protocol):
    """A `LipwrightLine`."""

    name: str
    tag: str
    sound: str
    placement: str
    start_seconds: float
    script: str


class Owner(Protocol):
    """A `LipwrightOwner`."""

    holder: Any
    path: str
    place: str


class Take(Group, Protocol):
    """A `LipwrightTake`. Its `id_data` is its scene."""

    version: int
    character: Any
    """An object, which only the draft lacks."""
    source: str
    strip: str
    channel: int
    script_text: "bpy.types.Text | None"
    use_text_strips: bool
    script_seen: str
    options: Any
    """A property for each option, which `read_options` gives as one value."""
    gaze: "bpy.types.Object | None"
    aimed_at: str
    number: int
    slot: int
    manner: str
    surroundings: str
    basis: str
    left_alone: str
    sound_scene: "bpy.types.Scene | None"
    lines: Collection[StoredLine]
    shelf: Collection[StoredLine]
    owners: Collection[Owner]
    markers: str
    notices: str

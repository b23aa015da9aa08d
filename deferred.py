"""The modules that are slow to import, for those that are imported when the add-on is enabled.

`from .deferred import takes` gives a stand-in, which imports `scene.takes` when it is first asked
for something. So use it only inside functions, and quote it in annotations. The two lists below
are the same, the first for type checkers, and a test holds them to that.
"""

# mypy: implicit-reexport
import importlib
from typing import TYPE_CHECKING, Any


class _StandIn:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module, __package__), name)


def _from(package: str, *modules: str) -> list[_StandIn]:
    return [_StandIn(f".{package}.{module}") for module in modules]


if TYPE_CHECKING:
    from . import api, cli
    from .demo import head as demo_head
    from .demo import stage
    from .motion import cues, phones, style_library, styles
    from .rigs import mapping as mappings
    from .rigs import sources as rig_sources
    from .rigs.flame import model as flame_model
    from .runtime import environment, installation, setup, worker
    from .scene import (
        characters,
        corrections,
        dialogue,
        following,
        hearing,
        keyer,
        lines,
        playback,
        sliders,
        sound,
        sync_report,
        takes,
        versions,
    )
    from .scene import chart as charts
    from .scene.characters import capture, drawings, flame, members, stored
    from .scene.characters import files as character_files
else:
    api, cli = _StandIn(".api"), _StandIn(".cli")
    demo_head, stage = _from("demo", "head", "stage")
    cues, phones = _from("motion", "cues", "phones")
    style_library, styles = _from("motion", "style_library", "styles")
    mappings, rig_sources, flame_model = _from("rigs", "mapping", "sources", "flame.model")
    environment, installation = _from("runtime", "environment", "installation")
    setup, worker = _from("runtime", "setup", "worker")
    characters, charts, corrections = _from("scene", "characters", "chart", "corrections")
    dialogue, following, hearing = _from("scene", "dialogue", "following", "hearing")
    keyer, lines, playback = _from("scene", "keyer", "lines", "playback")
    sliders, sound = _from("scene", "sliders", "sound")
    sync_report, takes, versions = _from("scene", "sync_report", "takes", "versions")
    capture, drawings, flame = _from("scene.characters", "capture", "drawings", "flame")
    character_files, members, stored = _from("scene.characters", "files", "members", "stored")

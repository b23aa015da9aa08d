"""The formats that can be made, named here so that a menu can list them without importing any."""

from pathlib import Path
from typing import NamedTuple

from ..errors import LipwrightError


class FileKind(NamedTuple):
    suffix: str
    label: str
    help: str


FORMATS = {
    "glb": FileKind(".glb", "glTF Binary", "Meshes and animation, for Godot, Unity and the web"),
    "fbx": FileKind(".fbx", "FBX", "Meshes and animation, for Unity and Unreal"),
    "vrma": FileKind(".vrma", "VRM Animation", "Expressions, gaze and head, for any VRM avatar"),
    "vmd": FileKind(".vmd", "MMD Motion", "Vowels, blinks, eyes and head, for any MMD model"),
    "a2f-json": FileKind(".json", "Audio2Face JSON", "The 52 ARKit weights"),
    "live-link-csv": FileKind(".csv", "Live Link Face CSV", "ARKit weights, with head and eyes"),
    "game-json": FileKind(".json", "Game JSON", "The rig's own channels, with visemes and words"),
    "rhubarb-json": FileKind(".json", "Rhubarb JSON", "Mouth cues for a drawn mouth"),
    "rhubarb-tsv": FileKind(".tsv", "Rhubarb TSV", "Mouth cues for a drawn mouth"),
    "rhubarb-xml": FileKind(".xml", "Rhubarb XML", "Mouth cues for a drawn mouth"),
    "moho-dat": FileKind(".dat", "Moho Switch Data", "Preston Blair's mouths, as Papagayo's are"),
    "flame-npz": FileKind(".npz", "FLAME Parameters", "Fitted to a FLAME model that you give"),
    "blend": FileKind(".blend", "Blender Scene", "The scene with an editable take"),
    "mp4": FileKind(".mp4", "Movie", "The scene rendered with its sound"),
}
"""Where formats share an ending, the first is the one that it stands for."""
MODEL_FORMATS = ("glb", "fbx")
SHOT_FORMATS = ("blend", "mp4")
SCENE_FORMATS = (*SHOT_FORMATS, *MODEL_FORMATS)
GAME_FORMAT, FLAME_FORMAT = "game-json", "flame-npz"
AVATAR_FORMATS = ("vrma", "vmd")
DEFAULT_FPS, MOST_FPS = 30.0, 1000


def format_of(out: Path, wanted: str | None) -> str:
    """The ending decides. `wanted` chooses among the formats that share one."""
    names = [name for name, kind in FORMATS.items() if kind.suffix == out.suffix.lower()]
    if not names:
        endings = " ".join(dict.fromkeys(kind.suffix for kind in FORMATS.values()))
        raise LipwrightError(
            f"Lipwright cannot make {out}. Give it one of these endings: {endings}"
        )
    return wanted if wanted and wanted in names else names[0]


def check_fps(fps: float, name: str = "fps") -> float:
    if not 1 <= fps <= MOST_FPS:
        raise LipwrightError(f"{name} is {fps:g}. Give a number from 1 to {MOST_FPS}.")
    return fps

"""The layers of docs/architecture.md, held to by reading every import."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
COMMON = {"errors", "common", "options", "screenplay"}
BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf"}
MAY_IMPORT = {
    "motion": set(),
    "rigs": {"motion"},
    "mouths": {"motion", "rigs"},
    "runtime": {"motion"},
    "inference": {"motion", "rigs"},
    "training": {"motion", "rigs", "inference"},
    "scene": {"motion", "rigs", "mouths", "runtime.task"},
    "workflows": {"motion", "rigs", "mouths", "runtime", "scene"},
    "api": {"mouths", "runtime", "scene", "workflows"},
    "batch": {"motion", "rigs", "runtime", "scene", "workflows", "api", "register"},
    "demo": {"motion", "mouths", "runtime", "scene", "api"},
    "operators": {
        "motion",
        "rigs",
        "mouths",
        "runtime",
        "scene",
        "workflows",
        "api",
        "demo",
        "cli",
    },
    "panels": {"motion", "rigs", "runtime", "scene", "workflows", "operators"},
}
MODULES = {"python-osc": "pythonosc"}
WITHOUT_BLENDER = ("motion", "rigs", "mouths", "runtime", "inference", "training")


def imports(layer):
    """(file, dotted name, whether it is ours)."""
    for path in [*ROOT.glob(f"{layer}/**/*.py"), *ROOT.glob(f"{layer}.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, each.name, False) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
                for each in node.names:
                    name = ".".join(filter(None, [*base, node.module, each.name]))
                    yield path, name, node.level > 0


def libraries(layer):
    found = {name.partition(".")[0] for _, name, ours in imports(layer) if not ours}
    return found - sys.stdlib_module_names


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    allowed = tuple(f"{each}." for each in {layer} | COMMON | MAY_IMPORT[layer])
    found = [(path.name, name) for path, name, ours in imports(layer) if ours]
    assert found
    assert [each for each in found if not f"{each[1]}.".startswith(allowed)] == []


@pytest.mark.parametrize(
    "layer", sorted({*MAY_IMPORT, *COMMON} - {"batch", "inference", "training"})
)
def test_what_runs_inside_blender_needs_only_what_blender_ships(layer):
    assert libraries(layer) <= ({"numpy"} if layer in WITHOUT_BLENDER else {"numpy"} | BLENDER)
    threads = ("threading", "multiprocessing", "concurrent")
    assert not [name for _, name, _ in imports(layer) if name.startswith(threads)]


def test_the_dependencies_are_all_that_the_worker_imports():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = [re.match(r"[\w-]+", each)[0] for each in listed]
    for_torch = {"torch", "transformers", "huggingface_hub"}
    assert libraries("inference") - for_torch <= {
        MODULES.get(name, name.replace("-", "_")) for name in names
    }
    assert not libraries("training") & BLENDER

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
USE_BLENDER_FOR_SOMETHING_ELSE = """
import importlib.util, sys, bpy
sys.modules["numpy"] = None  # Every heavy layer needs it, and now cannot have it.
spec = importlib.util.spec_from_file_location("lipwright", sys.argv[1])
lipwright = sys.modules["lipwright"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(lipwright)
lipwright.register()
bpy.context.scene.frame_set(2)
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2])
lipwright.unregister()
print(*sys.modules)
"""


def test_an_enabled_add_on_that_is_not_used_imports_none_of_the_heavy_layers(tmp_path):
    script = [USE_BLENDER_FOR_SOMETHING_ELSE, ROOT / "__init__.py", tmp_path / "scene.blend"]
    done = subprocess.run([sys.executable, "-c", *script], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    modules = done.stdout.split()
    assert "lipwright.panels.main" in modules
    heavy = (
        "api",
        "cli",
        "motion",
        "rigs",
        "runtime.worker",
        "scene.takes.takes",
        "scene.characters",
    )
    assert not [name for name in heavy if f"lipwright.{name}" in modules]

"""Run inside Blender by latency.py. It clicks Record, and reports the jaw each time it is drawn."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "window"))
from hands import area, click, install, play, running, until, window

ZIP, PORT = sys.argv[-2:]


def script() -> Iterator[float | None]:
    yield from install(ZIP)
    from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
    from pythonosc.osc_message_builder import build_msg
    from pythonosc.udp_client import UDPClient

    with bpy.context.temp_override(window=window()):
        bpy.ops.mesh.primitive_monkey_add()  # Without a graphics card, a dense head draws slowly.
        bpy.ops.lipwright.add_mouth()
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(tempfile.mkdtemp(), "latency.blend")))
    area("VIEW_3D").spaces.active.overlay.show_overlays = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    jaw = bpy.data.objects["Suzanne"].data.shape_keys.key_blocks["jawOpen"]
    client = UDPClient("127.0.0.1", int(PORT))

    def report() -> None:
        bundle = OscBundleBuilder(IMMEDIATELY)
        bundle.add_content(build_msg("/VMC/Ext/Blend/Val", ["JawOpen", jaw.value]))
        client.send(bundle.build())

    yield 1
    yield from click("lipwright.record")
    yield from until(lambda: running() and running().progress.text.startswith("Recording"))
    bpy.types.SpaceView3D.draw_handler_add(report, (), "WINDOW", "POST_PIXEL")
    yield from until(lambda: not running(), seconds=3600)


play(script())

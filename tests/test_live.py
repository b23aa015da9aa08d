"""`lipwright stream`, from a virtual microphone to a VMC receiver on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
import virtual_microphone
from pythonosc.osc_bundle import OscBundle

from lipwright.cli import main
from lipwright.motion.arkit import SHAPES

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")


@pytest.fixture
def pulse():
    with virtual_microphone.server() as server:
        yield server


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(0.2)
        yield receiver


@pytest.fixture
def stream(pulse, receiver, package_path):
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "lipwright", "stream", "--device=cpu", *arguments]
        command.append(f"--vmc=127.0.0.1:{receiver.getsockname()[1]}")
        variables = os.environ | pulse.variables | {"PYTHONPATH": str(package_path)}
        started.append(subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for each in started:
        with each:
            each.kill()


def frames_until(receiver, is_over):
    """Each frame's weights by name, with the head's quaternion under "Head"."""
    frames, frame = [], {}
    while not is_over(frames):
        with suppress(TimeoutError):
            packet = receiver.recv(4096)
            assert len(packet) <= 1472
            for message in OscBundle(packet):
                if message.address == "/VMC/Ext/Blend/Apply":
                    frames.append(frame)
                    frame = {}
                elif message.address == "/VMC/Ext/Blend/Val":
                    frame[message.params[0]] = message.params[1]
                elif message.address == "/VMC/Ext/Bone/Pos":
                    frame[message.params[0]] = message.params[4:]
    return frames


def test_a_voice_moves_the_vowels_and_the_head_of_an_avatar(pulse, receiver, stream, line):
    pulse.plug("Booth")
    assert "Listening" in stream("--microphone").stderr.readline()
    playing = pulse.play(line, "Booth")
    frames = frames_until(receiver, lambda _: playing.poll() is not None)
    vowels = np.array([[frame[name] for name in "AIUEO"] for frame in frames])
    assert vowels[0].sum() < 0.05
    assert vowels.max(axis=0)[:3].min() > 0.3
    assert vowels.min() >= 0
    assert {"Blink_L", "Blink_R"} <= frames[0].keys()
    heads = np.array([frame["Head"] for frame in frames])
    np.testing.assert_allclose(np.linalg.norm(heads, axis=1), 1, atol=1e-5)
    assert np.ptp(heads, axis=0).max() > 1e-3


def test_an_unplugged_microphone_ends_the_stream_with_a_message(pulse, receiver, stream):
    pulse.plug("Booth")
    headset = pulse.plug("Headset")
    process = stream("--microphone=headset", "--shapes=arkit")
    assert "Listening" in process.stderr.readline()
    deadline = time.monotonic() + 60
    (frame,) = frames_until(receiver, lambda frames: frames or time.monotonic() > deadline)
    assert {name.lower() for name in frame} == {name.lower() for name in SHAPES} | {"head"}
    assert "gives no sound at all" in process.stderr.readline()
    pulse.unplug(headset)
    assert process.wait(60) == 1
    assert "The microphone has stopped" in process.stderr.read()


def test_a_missing_microphone_is_named_with_those_that_there_are(pulse, stream):
    assert "There is no microphone" in stream("--microphone").communicate()[1]
    pulse.plug("Booth")
    assert 'Choose from: "Monitor of Booth"' in stream("--microphone=USB").communicate()[1]


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:70000", ":80"])
def test_an_address_needs_a_host_and_a_port(address, capsys):
    assert main(["stream", "--microphone", f"--vmc={address}"]) == 1
    assert "is not an address" in capsys.readouterr().err

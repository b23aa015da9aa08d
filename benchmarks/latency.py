"""How long a voice takes from a virtual microphone to a VMC receiver, and whether that drifts.

python benchmarks/latency.py [--minutes 10] [--window BLENDER ZIP]

The demo's line is played again and again into a null sink of PulseAudio. Each time, the jaw that
arrives is laid against the jaw of the same line fed from a file, from the moment at which a second
listener to the sink heard the line begin. With --window, it is the jaw that Blender draws
during Record, and BLENDER_USER_RESOURCES should name an empty folder.
"""

import argparse
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
from pythonosc.osc_bundle import OscBundle

from lipwright.demo import LINE
from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.live import FaceStream
from lipwright.inference.microphone import opened
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.motion.arkit import SHAPES
from lipwright.options.live import MICROPHONE_RATE

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import virtual_microphone

_ONSET = 0.05
"""Of full scale."""
_Series = list[tuple[float, float]]


def _note_loud_moments(moments: list[float]) -> None:
    with opened("") as sound:
        for samples in sound:
            if len(loud := np.flatnonzero(np.abs(samples / 2**15) > _ONSET)):
                moments.append(time.monotonic() - (len(samples) - loud[0]) / MICROPHONE_RATE)


def _note_jaw(receiver: socket.socket, jaw: _Series) -> None:
    while packet := receiver.recv(4096):
        values = [each.params[1] for each in OscBundle(packet) if each.params[:1] == ["JawOpen"]]
        jaw += [(time.monotonic(), value) for value in values]


def _delay_ms(expected: _Series, arrived: _Series, start: float) -> int:
    (seconds, jaw), (times, seen) = np.transpose(expected), np.transpose(arrived)
    delays = range(0, 1000, 2)
    errors = [np.std(np.interp(start + seconds + ms / 1000, times, seen) - jaw) for ms in delays]
    return delays[int(np.argmin(errors))]


def _sender(port: int, window: list[str] | None) -> list[str]:
    if window:
        script = str(Path(__file__).with_name("latency_in_window.py"))
        return [
            window[0],
            "--enable-event-simulate",
            "--python",
            script,
            "--",
            window[1],
            str(port),
        ]
    command = [sys.executable, "-m", "lipwright", "stream", "--microphone", "--shapes=arkit"]
    return [*command, f"--vmc=127.0.0.1:{port}"]


def main(minutes: float, window: list[str] | None) -> None:
    samples, stream = read_audio(LINE), FaceStream(Engine("cpu"), SAMPLE_RATE)
    expected = [(f.seconds, f.weights[SHAPES.index("jawOpen")]) for f in stream.feed(samples)]
    onset_seconds = np.argmax(np.abs(samples) > _ONSET) / SAMPLE_RATE
    loud, jaw, delays = [], [], []
    with virtual_microphone.server() as pulse, socket.socket(type=socket.SOCK_DGRAM) as receiver:
        os.environ.update(pulse.variables)
        pulse.plug("Booth")
        receiver.bind(("127.0.0.1", 0))
        sender = subprocess.Popen(_sender(receiver.getsockname()[1], window))
        receiver.recv(4096)
        threading.Thread(target=_note_jaw, args=(receiver, jaw), daemon=True).start()
        threading.Thread(target=_note_loud_moments, args=(loud,), daemon=True).start()
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end:
            time.sleep(1)
            loud.clear()
            jaw.clear()
            pulse.play(LINE, "Booth").wait()
            delays.append(_delay_ms(expected, jaw[:], loud[0] - onset_seconds))
        sender.kill()
    print(f"{len(delays)} lines: median {np.median(delays):.0f} ms, longest {max(delays)} ms")
    print(f"First five {np.median(delays[:5]):.0f} ms, last five {np.median(delays[-5:]):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--window", nargs=2, metavar=("BLENDER", "ZIP"))
    main(**vars(parser.parse_args()))

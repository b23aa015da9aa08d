"""A PulseAudio server of our own, whose null sinks stand in for microphones."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path


class Server:
    def __init__(self, folder):
        self.variables = {"PULSE_SERVER": f"unix:{folder}/native"}

    def run(self, *command):
        variables = os.environ | self.variables
        return subprocess.check_output(command, env=variables, text=True).strip()

    def plug(self, name):
        """A microphone called "Monitor of NAME". Returns the number by which to unplug it."""
        sink = [f"sink_name={name}", f"sink_properties=device.description={name}"]
        return self.run(
            "pactl", "load-module", "module-null-sink", "rate=48000", "norewinds=1", *sink
        )

    def unplug(self, number):
        self.run("pactl", "unload-module", number)

    def play(self, sound, name):
        command = ["paplay", "--latency-msec=200", f"--device={name}", sound]
        return subprocess.Popen(command, env=os.environ | self.variables)


@contextmanager
def server():
    with tempfile.TemporaryDirectory() as folder:
        socket = f"module-native-protocol-unix auth-anonymous=1 socket={folder}/native"
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "-L", socket]
        own = {"HOME": folder, "XDG_RUNTIME_DIR": folder, "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        with subprocess.Popen(command, env=os.environ | own, stderr=subprocess.DEVNULL) as daemon:
            try:
                while daemon.poll() is None and not Path(folder, "native").exists():
                    time.sleep(0.02)
                yield Server(folder)
            finally:
                daemon.kill()

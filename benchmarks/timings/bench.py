"""What the parts share: speech of any length, and the goals that they have measured."""

import json
import math
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipwright.inference.rates import SAMPLE_RATE
from lipwright.motion.performance import Floats

from .clocks import print_table

FPS = 30


@dataclass(frozen=True)
class Bench:
    folder: Path
    minutes: int
    """Of the longest sound."""
    video: Path | None = None

    def gather(self, source: Path) -> None:
        """Lay the speech end to end, and give each word of its script an even share of its clip."""
        # Imported here, or the parts would have them loaded.
        from lipwright.inference.audio import read_audio
        from lipwright.training.corpus import read_index

        clips = [(source, "")]
        if source.is_dir():
            rows = sorted(read_index(source, "dev"), key=lambda clip: clip.language != "en")
            clips = [(clip.path, clip.text) for clip in rows]
        sounds, words, start = [], [], 0
        for path, text in clips:
            sounds.append(read_audio(path))
            end = start + len(sounds[-1])
            ends = np.linspace(start, end, len(text.split()) + 1)[1:] / SAMPLE_RATE
            words, start = [*words, *zip(ends, text.split(), strict=True)], end
        np.concatenate(sounds).tofile(self.folder / "speech")
        (self.folder / "words").write_text(json.dumps(words))

    def samples(self, seconds: float, start_seconds: float = 0) -> Floats:
        """The speech starts again where it runs out."""
        speech = np.memmap(self.folder / "speech", np.float32, "r")
        start, count = round(start_seconds * SAMPLE_RATE) % len(speech), int(seconds * SAMPLE_RATE)
        laps = [speech[start:], *[speech] * math.ceil(count / len(speech))]
        starts = np.cumsum([0, *map(len, laps[:-1])])
        return np.concatenate([a[: max(0, count - n)] for a, n in zip(laps, starts, strict=True)])

    def sound(self, seconds: float, start_seconds: float = 0, folder: str = "sounds") -> Path:
        path = self.folder / folder / f"{start_seconds:.2f}+{seconds:.2f}.wav"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                levels = self.samples(seconds, start_seconds).clip(-1, 1) * 32767
                file.writeframes(levels.astype("<i2").tobytes())
        return path

    def new_sounds(self, seconds: float, count: int) -> list[Path]:
        """Each has other words and a length of its own, so that nothing is remembered of it."""
        made = len(list(self.folder.glob("new/*")))
        numbers = range(made + 1, made + 1 + count)
        return [self.sound(seconds + n % 20 / 50, 7 * n, "new") for n in numbers]

    def script(self, seconds: float) -> str:
        """Of the first seconds. It is empty if the speech came as one sound file."""
        words = json.loads((self.folder / "words").read_text())
        return " ".join(word for end, word in words if end <= seconds)

    def goal(self, what: str, goal: str, measured: str, is_met: bool | None) -> None:
        verdict = {True: "Yes", False: "No", None: ""}[is_met]
        with (self.folder / "goals").open("a") as file:
            print(json.dumps([what, goal, measured, verdict]), file=file)

    def print_goals(self) -> None:
        if (path := self.folder / "goals").exists():
            rows = map(json.loads, path.read_text().splitlines())
            print_table(["What", "Goal", "Measured", "Met"], rows)

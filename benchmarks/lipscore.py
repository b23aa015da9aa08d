"""The judge: scoring ARKit weights from any tool against real speakers."""

import json
import subprocess
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy import signal

Floats = NDArray[np.float64]

RATE = 16_000
FPS = 30
CONDITIONS = ("clean", "noise", "room", "phone", "quiet")

SHUT_MM, NEAR_MM, OPEN_MM, REST_MM, OVERLAP_MM = 1.5, 5.0, 6.0, 3.0, -2.0
BILABIAL, LABIODENTAL = {"P", "B", "M"}, {"F", "V"}
OPEN_VOWEL = {"AA", "AE", "AY", "AW"}
ROUNDED, SPREAD = {"W", "UW", "OW"}, {"IY", "EY", "AE"}

# Ranges on clean adult speech. They rule out takes that hit the sounds and still look wrong.
GUARDS = {
    "jaw_share": (0.5, 1.5),
    "round_mm": (3.0, 15.0),
    "vowel_shut": (0.0, 0.05),
    "pause_speed_mm": (0.0, 0.3),
    "skew_mm": (0.0, 2.0),
    "overlap": (0.0, 0.01),
    "roughness": (0.7, 1.15),
    "width_roughness": (0.0, 1.15),
}


@dataclass
class Lips:
    """Measures of the mouth in mm, at the given times in seconds."""

    time: Floats
    gap: Floats
    width: Floats
    skew: Floats  # lower lip off centre, plus one corner above the other
    jaw: Floats  # the part of the gap that jawOpen makes

    def during(self, start: float, end: float) -> NDArray[np.bool_]:
        return (self.time >= start) & (self.time <= end)


class Head:
    """The ICT head, reduced to what each ARKit shape does to the lips."""

    def __init__(self, path: Path) -> None:
        head = np.load(path)
        marks = head["landmarks68"]
        names = [n.replace("_L", "Left").replace("_R", "Right").lower() for n in head["names"]]
        self.rest = self._measure(head["vertices"][marks]) * [1, 1, 0, 0]
        self.effect = dict(zip(names, map(self._measure, head["deltas"][:, marks]), strict=True))
        for whole in ("cheekpuff", "browinnerup"):
            self.effect[whole] = self.effect[whole + "left"] + self.effect[whole + "right"]

    @staticmethod
    def _measure(marks_cm: Floats) -> Floats:
        x, y, _ = marks_cm.astype(float).T * 10
        return np.array([y[62] - y[66], x[54] - x[48], x[66], y[54] - y[48]])

    def lips(self, path: Path, seconds: float) -> Lips:
        if not path.exists():
            raise SystemExit(f"{path}: missing")
        take = json.loads(path.read_text())
        names, weights = [n.lower() for n in take["facsNames"]], np.array(take["weightMat"], float)
        unknown = [n for n in names if n not in self.effect and not n.startswith("tongue")]
        if unknown or "jawopen" not in names:
            raise SystemExit(f"{path}: needs ARKit names, jawOpen among them; unknown: {unknown}")
        if take["exportFps"] != FPS or abs(len(weights) - seconds * FPS) > 3:
            raise SystemExit(f"{path}: needs {seconds} s at {FPS} fps")
        if not np.isfinite(weights).all():
            raise SystemExit(f"{path}: has weights that are not numbers")
        weights = weights.clip(0, 1)
        effect = np.array([self.effect.get(n, np.zeros(4)) for n in names])
        gap, width, sideways, tilt = (self.rest + weights @ effect).T
        jaw = weights[:, names.index("jawopen")] * self.effect["jawopen"][0]
        return Lips(np.arange(len(gap)) / FPS, gap, width, abs(sideways) + abs(tilt), jaw)


def decode(path: Path) -> Floats:
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-ac", "1", "-ar", str(RATE)]
    pcm = subprocess.run([*command, "-f", "f32le", "-"], capture_output=True, check=True).stdout
    return np.frombuffer(pcm, np.float32).astype(float)


def degrade(audio: Floats, condition: str, seed: int) -> Floats:
    random = np.random.default_rng(seed)
    if condition == "noise":  # low-passed noise, 10 dB below the speech
        noise = signal.lfilter([1], [1, -0.9], random.normal(size=len(audio)))
        audio = audio + noise * audio.std() / noise.std() * 10 ** (-10 / 20)
    elif condition == "room":  # RT60 of 0.5 s, as much reverberant energy as direct
        tail = random.normal(size=RATE // 2) * 10 ** np.linspace(0, -3, RATE // 2)
        response = np.r_[1, np.zeros(80), tail / np.linalg.norm(tail)]
        audio = signal.fftconvolve(audio, response)[: len(audio)]
    elif condition == "phone":
        band = signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
        audio = signal.sosfiltfilt(band, audio)
    return audio / np.abs(audio).max() * (0.007 if condition == "quiet" else 0.7)


def conditions_of(clip: dict) -> tuple[str, ...]:
    return CONDITIONS if clip.get("degrade") else CONDITIONS[:1]


def write_audio(clips: dict, root: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, clip in clips.items():
        audio = decode(root / clip["path"])
        for condition in conditions_of(clip):
            samples = degrade(audio, condition, zlib.crc32(name.encode()))
            soundfile.write(folder / f"{name}.{condition}.wav", samples, RATE, "PCM_24")


def correlation(a: Floats, b: Floats) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if a.std() > 1e-6 else 0.0


def against_video(lips: Lips, truth: dict) -> dict[str, float]:
    """Compare with tracked lips, at the best offset within 80 ms: footage is rarely in sync."""
    time, gap, width = (np.array(truth[key]) for key in ("time", "gap", "width"))
    offsets = np.arange(-8, 9) / 100
    gaps = [np.interp(time + offset, lips.time, lips.gap.clip(0)) for offset in offsets]
    best = int(np.argmax([correlation(g, gap) for g in gaps]))
    return {
        "gap_r": correlation(gaps[best], gap),
        "width_r": correlation(np.interp(time + offsets[best], lips.time, lips.width), width),
        "amplitude": gaps[best].std() / gap.std(),
        "opening_error_mm": np.abs(gaps[best] - gap).mean(),
        "late_ms": offsets[best] * 1000,
    }


def against_phones(takes: list[tuple[Lips, list]]) -> dict[str, float]:
    """What a viewer notices: shut on p/b/m, open on vowels, round on w/oo, at rest in pauses."""
    seen: dict[str, list] = defaultdict(list)
    for lips, phones in takes:
        for start, end, phone in phones:
            around = lips.gap[lips.during(start - 0.02, end + 0.02)]
            inside = lips.during(start, end)
            if not inside.any():
                continue
            if phone in BILABIAL:
                seen["pbm_shut"].append(around.min() <= SHUT_MM)
            if phone in LABIODENTAL:
                seen["fv_near"].append(around.min() <= NEAR_MM)
            if phone in OPEN_VOWEL and end - start >= 0.08:
                seen["vowel_open"].append(lips.gap[inside].max() >= OPEN_MM)
                seen["vowel_shut"] += list(
                    lips.gap[lips.during(start + 0.03, end - 0.03)] <= SHUT_MM
                )
            if phone == "SIL":
                pause = lips.gap[lips.during(start + 0.25, end - 0.25)]
                seen["pause_rest"] += list(pause <= REST_MM)
                seen["pause_speed_mm"] += list(abs(np.diff(pause)))
            if phone in ROUNDED | SPREAD:
                seen["rounded" if phone in ROUNDED else "spread"].append(lips.width[inside].mean())
    rounding = np.subtract.outer(seen["spread"], seen["rounded"])
    scores = {
        name: np.mean(seen[name]) for name in ("pbm_shut", "fv_near", "vowel_open", "pause_rest")
    }
    scores["round_auc"] = (np.sign(rounding).mean() + 1) / 2
    scores["miss"] = 1 - np.mean(list(scores.values()))
    scores |= {name: np.mean(seen[name]) for name in ("vowel_shut", "pause_speed_mm")}
    scores |= {"round_mm": rounding.mean()} | manner([lips for lips, _ in takes])
    return {name: float(value) for name, value in scores.items()}


def manner(takes: list[Lips]) -> dict[str, float]:
    gap, jaw, skew = (
        np.concatenate([getattr(t, name) for t in takes]) for name in ("gap", "jaw", "skew")
    )
    return {
        "jaw_share": np.cov(jaw, gap)[0, 1] / max(gap.var(), 1e-9),
        "skew_mm": skew.mean(),
        "overlap": np.mean(gap < OVERLAP_MM),
        "roughness": roughness([t.gap.clip(0) for t in takes]),
        "width_roughness": roughness([t.width for t in takes]),
    }


def roughness(curves: list[Floats]) -> float:
    """Acceleration over speed, per frame: high is jittery, low is mushy."""
    speed, acceleration = (np.concatenate([np.diff(curve, n) for curve in curves]) for n in (1, 2))
    return float(acceleration.std() / max(speed.std(), 1e-9))


def score(clips: dict, folder: Path, head: Head) -> dict[str, dict[str, float]]:
    video: dict[str, list] = {}
    speech: dict[str, list] = {}
    for name, clip in clips.items():
        for condition in conditions_of(clip):
            lips = head.lips(folder / f"{name}.{condition}.json", clip["seconds"])
            if "lips" in clip:
                video.setdefault(clip["group"], []).append(against_video(lips, clip["lips"]))
            else:
                group = clip["group"] if condition == "clean" else condition
                speech.setdefault(group, []).append((lips, clip["phones"]))
    means = {
        group: {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}
        for group, rows in video.items()
    }
    scores = means | {group: against_phones(takes) for group, takes in speech.items()}
    adults = scores["adults"]
    return scores | {
        "degraded": {"miss": float(np.mean([scores[c]["miss"] for c in CONDITIONS[1:]]))},
        "guards": {
            n: adults[n] for n, (low, high) in GUARDS.items() if not low <= adults[n] <= high
        },
    }

"""Any sound or movie file to the samples that the encoder hears."""

import os
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np

from ..common.wav_header import Size, stated_size
from ..errors import LipwrightError
from ..motion.performance import LONGEST_HOURS, Floats
from . import voices
from .rates import SAMPLE_RATE

_CHUNK_SAMPLES = 10 * SAMPLE_RATE
_LONGEST_SECONDS = LONGEST_HOURS * 3600
_MISSING_SECONDS = 0.25
"""Codecs pad and trim by less than this, so a file that lacks more has been cut off."""
_STATE_THEIR_LENGTH = ("aiff", "flac", "matroska", "mov")
_DEFAULT = av.stream.Disposition.default
_OPENING = {
    "protocol_whitelist": "",  # A playlist cannot make FFmpeg open other files or addresses.
    "max_probe_packets": "2",  # Searching a WAV for other codecs takes longer than decoding a line.
}


class Sound(NamedTuple):
    samples: Floats
    """Mono, at 16 kHz."""
    notices: tuple[str, ...]


class _Decoded(NamedTuple):
    chunks: list[Floats]
    """Each (samples, channels)."""
    names: list[str]
    late_samples: int
    """How long after a movie's picture its sound starts."""
    notices: list[str]


def read_sound(path: Path, from_picture: bool = True, channel: int = 0) -> Sound:
    """A movie's sound starts with its picture, or else with its first sample.

    `channel` counts from 1. With 0, the voice is looked for on all of them.
    """
    chunks, names, late_samples, notices = _read(path)
    if channel > len(names) > 1:
        raise LipwrightError(
            f"{path} has {len(names)} channels, so there is no channel {channel}. "
            "Choose another Audio Channel, or 0."
        )
    if channel:  # A character may speak mono files beside the one that needed the choice.
        shares = np.eye(len(names), dtype=np.float32)[min(channel, len(names)) - 1]
    else:
        shares, found = voices.choose(chunks, names)
        if len(found) > 1:
            *others, last = (str(each + 1) for each in sorted(found))
            followed = f"channel {shares.argmax() + 1}" if shares.max() == 1 else "all of them"
            notices.append(
                f"{path.name} has different voices on channels {', '.join(others)} and {last}, "
                f"and the lips follow {followed}. Set Audio Channel to choose one."
            )
    return Sound(_mixed_down(chunks, shares, late_samples * from_picture), tuple(notices))


def read_audio(path: Path, from_picture: bool = True) -> Floats:
    return read_sound(path, from_picture).samples


def read_channels(path: Path, from_picture: bool = True) -> Floats:
    """(channels, samples)"""
    chunks, names, late_samples, _ = _read(path)
    lead_in = np.zeros((late_samples * from_picture, len(names)), np.float32)
    return np.concatenate([lead_in, *chunks]).T


def voice_channels(channels: Floats) -> list[int]:
    """One row of `channels` for each different voice, the loudest first."""
    return voices.voices(voices.loudness([channels.T]))


def _read(path: Path) -> _Decoded:
    try:
        with path.open("rb") as file:
            size = stated_size(file)
            file.seek(0)
            options = _OPENING | ({"ignore_length": "1"} if size not in (None, "true") else {})
            with av.open(file, "r", container_options=options, metadata_errors="replace") as opened:
                return _decode(opened, file, path, size)
    except (OSError, av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        if path.is_file() and not path.stat().st_size:
            cause = "it is empty"
        raise LipwrightError(
            f"{path} cannot be read as sound ({cause}). Choose a whole sound or movie file."
        ) from error


def _decode(
    container: av.container.InputContainer, file: BinaryIO, path: Path, size: Size | None
) -> _Decoded:
    if not container.streams.audio:
        raise LipwrightError(f"{path} has no sound track. Choose a file that has one.")
    too_long = LipwrightError(f"{path} is longer than {LONGEST_HOURS} hours. Cut it into parts.")
    if (container.duration or 0) / av.time_base > _LONGEST_SECONDS:
        raise too_long
    tracks = container.streams.audio
    stream = next((each for each in tracks if each.disposition & _DEFAULT), tracks[0])
    # Starting threads, while the model's hold every core, takes longer than reading a line does.
    stream.codec_context.thread_count = 1
    resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=_CHUNK_SAMPLES, threads=1)
    chunks: list[Floats] = []
    names: list[str] = []

    def keep(frames: list[av.AudioFrame]) -> None:
        for each in frames:  # Copied, since FFmpeg's pool never gives its buffers back.
            chunks.append(np.array(each.to_ndarray(), np.float32).reshape(each.samples, -1))
            names[:] = [channel.name for channel in each.layout.channels]

    reached_seconds, ends_short = 0.0, False
    for packet in container.demux(stream):
        ends_short = packet.is_corrupt if packet.size else ends_short
        for frame in stream.decode(packet):
            reached_seconds = (frame.time or 0) + frame.samples / frame.sample_rate
            keep(resampler.resample(frame))
        if len(chunks) * _CHUNK_SAMPLES > _LONGEST_SECONDS * SAMPLE_RATE:
            raise too_long
    keep(resampler.resample(None))
    if not chunks:
        raise LipwrightError(f"{path} holds no sound. Export it again.")
    if size == "cut off" or (not size and _is_cut_off(stream, file, reached_seconds, ends_short)):
        raise LipwrightError(
            f"{path} is cut off after {reached_seconds:.1f} s. Copy or export it again."
        )
    if not all(np.isfinite(chunk).all() for chunk in chunks):
        raise LipwrightError(f"{path} has samples that are not numbers. Export it again.")
    late_seconds = (
        float((stream.start_time or 0) * (stream.time_base or 0))
        - (container.start_time or 0) / av.time_base
    )
    doubts = {
        f"{path.name} ends after {reached_seconds:.1f} s, though its header states more. Check "
        "that the line is whole.": size == "doubtful",
        f"{path.name} holds {reached_seconds:.1f} s, which is more than its header states. Players "
        "may stop early, so export it again.": size == "understated",
        f"The lips follow the default sound track of {path.name}, which is not its first. Check "
        "that it is the one you hear.": stream.index != tracks[0].index,
    }
    notices = [text for text, applies in doubts.items() if applies]
    return _Decoded(chunks, names, max(0, round(late_seconds * SAMPLE_RATE)), notices)


def _mixed_down(chunks: list[Floats], shares: Floats, lead_in: int) -> Floats:
    """It empties `chunks` as it goes, so that a long sound is not held twice."""
    end = lead_in + sum(map(len, chunks))
    samples = np.zeros(end, np.float32)
    while chunks:
        chunk = chunks.pop()
        samples[end - len(chunk) : end] = chunk.dot(shares)
        end -= len(chunk)
    return samples


def _is_cut_off(
    stream: av.AudioStream, file: BinaryIO, reached_seconds: float, ends_short: bool
) -> bool:
    """FFmpeg plays what there is, and a line that lacks its end would pass unnoticed."""
    container: Any = stream.container
    kind = container.format.name
    if kind == "ogg":
        return _ends_within_a_page(file)
    if kind in ("wav", "w64", "caf"):
        return ends_short
    # Only an MP3 with a header, which also gives it a start time, knows its own length.
    if not (kind.startswith(_STATE_THEIR_LENGTH) or (kind == "mp3" and stream.start_time)):
        return False
    if stream.duration and stream.time_base:
        stated_seconds = float(stream.duration * stream.time_base)
    else:
        stated_seconds = (container.duration or 0) / av.time_base * (len(container.streams) == 1)
    return reached_seconds < stated_seconds - _MISSING_SECONDS


def _ends_within_a_page(file: BinaryIO) -> bool:
    """Ogg states no length, but each page has 27 bytes of header and then a table of its sizes."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - 2**16))
    page = b"OggS\0" + file.read().rpartition(b"OggS\0")[2]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])

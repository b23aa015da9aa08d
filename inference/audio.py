"""Any sound or movie file to the samples that the encoder hears."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Any, BinaryIO, NamedTuple

import av
import numpy as np

from ..common.wav_header import Size, stated_size
from ..errors import LipwrightError
from ..motion.performance import LONGEST_HOURS, Floats
from . import voices
from .rates import SAMPLE_RATE

_CHUNK_SAMPLES = 10 * SAMPLE_RATE
_HELD_BYTES = 2**24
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


class _Chunks:
    """Runs of (samples, channels). A long sound's wait on disk, until its channels are mixed."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._shapes = file, list[tuple[int, int]]()
        self.samples, self.is_finite = 0, True

    def add(self, chunk: Floats) -> None:
        self._file.write(chunk.data)
        self._shapes.append((len(chunk), chunk.shape[1]))
        self.samples += len(chunk)
        self.is_finite &= bool(np.isfinite(chunk).all())

    def __iter__(self) -> Iterator[Floats]:
        self._file.seek(0)
        for samples, channels in self._shapes:
            data = self._file.read(4 * samples * channels)
            yield np.frombuffer(data, np.float32).reshape(samples, channels)


class _Decoded(NamedTuple):
    chunks: _Chunks
    names: list[str]
    late_samples: int
    """How long after a movie's picture its sound starts."""
    notices: list[str]


def read_sound(path: Path, from_picture: bool = True, channel: int = 0) -> Sound:
    """A movie's sound starts with its picture, or else with its first sample.

    `channel` counts from 1. With 0, the voice is looked for on all of them.
    """
    with _read(path) as decoded:
        return _voice_of(decoded, path, from_picture, channel)


def _voice_of(decoded: _Decoded, path: Path, from_picture: bool, channel: int) -> Sound:
    chunks, names, late_samples, notices = decoded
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
    return Sound(_joined(chunks, shares, late_samples * from_picture), tuple(notices))


def read_audio(path: Path, from_picture: bool = True) -> Floats:
    return read_sound(path, from_picture).samples


def read_channels(path: Path, from_picture: bool = True) -> Floats:
    """(channels, samples)"""
    with _read(path) as (chunks, names, late_samples, _):
        return _joined(chunks, np.eye(len(names), dtype=np.float32), late_samples * from_picture).T


def voice_channels(channels: Floats) -> list[int]:
    """Returns one row of `channels` for each different voice, the loudest first."""
    return voices.voices(voices.loudness([channels.T]))


@contextmanager
def _read(path: Path) -> Iterator[_Decoded]:
    with SpooledTemporaryFile(_HELD_BYTES, prefix="lipwright-") as spool:
        yield _open(path, _Chunks(spool))


def _open(path: Path, chunks: _Chunks) -> _Decoded:
    try:
        with path.open("rb") as file:
            size = stated_size(file)
            file.seek(0)
            options = _OPENING | ({"ignore_length": "1"} if size not in (None, "true") else {})
            with av.open(file, "r", container_options=options, metadata_errors="replace") as opened:
                return _decode(opened, file, path, size, chunks)
    except (OSError, av.FFmpegError, ValueError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise LipwrightError(
                f"{path} is too long for the room that is left in {gettempdir()}. Free some space."
            ) from error
        cause = getattr(error, "strerror", None) or error
        if path.is_file() and not path.stat().st_size:
            cause = "it is empty"
        raise LipwrightError(
            f"{path} cannot be read as sound ({cause}). Choose a whole sound or movie file."
        ) from error


def _decode(
    container: av.container.InputContainer,
    file: BinaryIO,
    path: Path,
    size: Size | None,
    chunks: _Chunks,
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
    names: list[str] = []

    def keep(frames: list[av.AudioFrame]) -> None:
        for each in frames:
            chunks.add(np.asarray(each.to_ndarray(), np.float32).reshape(each.samples, -1))
            names[:] = [channel.name for channel in each.layout.channels]

    reached_seconds, ends_short = 0.0, False
    for packet in container.demux(stream):
        ends_short = packet.is_corrupt if packet.size else ends_short
        for frame in stream.decode(packet):
            reached_seconds = (frame.time or 0) + frame.samples / frame.sample_rate
            keep(resampler.resample(frame))
        if chunks.samples > _LONGEST_SECONDS * SAMPLE_RATE:
            raise too_long
    keep(resampler.resample(None))
    if not chunks.samples:
        raise LipwrightError(f"{path} holds no sound. Export it again.")
    if size == "cut off" or (not size and _is_cut_off(stream, file, reached_seconds, ends_short)):
        raise LipwrightError(
            f"{path} is cut off after {reached_seconds:.1f} s. Copy or export it again."
        )
    if not chunks.is_finite:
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


def _joined(chunks: _Chunks, shares: Floats, start: int) -> Floats:
    """After `start` samples of silence. `shares` has a row for each channel."""
    samples = np.zeros((start + chunks.samples, *shares.shape[1:]), np.float32)
    for chunk in chunks:
        samples[start : start + len(chunk)] = chunk.dot(shares)
        start += len(chunk)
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

"""Any sound or movie file to the samples that the encoder hears."""

import os
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from ..errors import LipwrightError
from ..motion.performance import LONGEST_HOURS, Floats
from .rates import SAMPLE_RATE

_CHUNK_SAMPLES = 10 * SAMPLE_RATE
_LONGEST_SECONDS = LONGEST_HOURS * 3600
_MISSING_SECONDS = 0.25
"""Codecs pad and trim by less than this, so a file that lacks more has been cut off."""
_STATE_THEIR_LENGTH = ("aiff", "flac", "matroska", "mov")
_CENTRE_SHARE = 0.03
"""A surround mix's centre holds the dialogue, given this much of the loudest channel's power."""
_OPENING = {
    "protocol_whitelist": "",  # A playlist cannot make FFmpeg open other files or addresses.
    "max_probe_packets": "2",  # Searching a WAV for other codecs takes longer than decoding a line.
}


def read_audio(path: Path, from_picture: bool = True) -> Floats:
    """Mono samples at 16 kHz. A movie's start with its picture, or else with its first sound."""
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=_OPENING, metadata_errors="replace") as container,
        ):
            return _decode(container, file, path, from_picture)
    except (OSError, av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        if path.is_file() and not path.stat().st_size:
            cause = "it is empty"
        raise LipwrightError(
            f"{path} cannot be read as sound ({cause}). Choose a whole sound or movie file."
        ) from error


def _decode(
    container: av.container.InputContainer, file: BinaryIO, path: Path, from_picture: bool
) -> Floats:
    if not container.streams.audio:
        raise LipwrightError(f"{path} has no sound track. Choose a file that has one.")
    too_long = LipwrightError(f"{path} is longer than {LONGEST_HOURS} hours. Cut it into parts.")
    if (container.duration or 0) / av.time_base > _LONGEST_SECONDS:
        raise too_long
    stream = container.streams.audio[0]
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
    if _is_cut_off(container, file, reached_seconds, ends_short):
        raise LipwrightError(
            f"{path} is cut off after {reached_seconds:.1f} s. Copy or export it again."
        )
    if not all(np.isfinite(chunk).all() for chunk in chunks):
        raise LipwrightError(f"{path} has samples that are not numbers. Export it again.")
    late_seconds = (
        float((stream.start_time or 0) * (stream.time_base or 0))
        - (container.start_time or 0) / av.time_base
    )
    lead_in = max(0, round(late_seconds * SAMPLE_RATE)) * from_picture
    return _mixed_down(chunks, _shares(chunks, names), lead_in)


def _mixed_down(chunks: list[Floats], shares: Floats, lead_in: int) -> Floats:
    """It empties `chunks` as it goes, so that a long sound is not held twice."""
    end = lead_in + sum(map(len, chunks))
    samples = np.zeros(end, np.float32)
    while chunks:
        chunk = chunks.pop()
        samples[end - len(chunk) : end] = chunk.dot(shares)
        end -= len(chunk)
    return samples


def _shares(chunks: list[Floats], names: list[str]) -> Floats:
    """How much of each channel to hear."""
    if len(names) == 1:
        return np.ones(1, np.float32)
    centred = (chunk - chunk.mean(axis=0) for chunk in chunks)
    covariance = np.sum([chunk.T @ chunk for chunk in centred], axis=0)
    power = covariance.diagonal()
    # Up to four channels are as likely to be a recorder's microphones as a mix.
    if len(names) > 4 and "FC" in names and power[names.index("FC")] > _CENTRE_SHARE * power.max():
        return np.equal(names, "FC").astype(np.float32)
    # A channel in opposite phase would cancel the voice, so it is turned over.
    return (np.where(covariance[power.argmax()] < 0, -1, 1) / len(names)).astype(np.float32)


def _is_cut_off(
    container: av.container.InputContainer, file: BinaryIO, reached_seconds: float, ends_short: bool
) -> bool:
    """FFmpeg plays what there is, and a line that lacks its end would pass unnoticed."""
    stream, kind = container.streams.audio[0], container.format.name
    if kind == "ogg":
        return _ends_within_a_page(file)
    if kind in ("wav", "w64", "caf"):
        # A program that writes to a pipe cannot know the size, and states the largest there is.
        file.seek(0)
        head = file.read(8)
        size = int.from_bytes(head[4:], "little") if head.startswith(b"RIFF") else 0
        return ends_short and min(abs(size - 2**31), 2**32 - size) > 2**16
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

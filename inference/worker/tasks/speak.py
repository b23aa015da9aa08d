"""The script in a scratch voice, as the bytes of a WAV file; and its speakers' names."""

from ...phones.subtitles import passages_of
from ...scratch_voice import read_aloud
from . import Job


def run(job: Job) -> tuple[bytes, list[str]]:
    job.report("Speaking the script", 0)
    passages = passages_of(job.settings.transcript)
    return read_aloud(passages, job.settings.language), [each.speaker for each in passages]

"""The fields in which a line is stored. One that is damaged costs only what it held."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import LipwrightError
from ...motion import corrections
from ...motion.archives import DAMAGE, archive, opened
from ...motion.keys import SHAPE_WIDTH, WIDTH
from ...motion.ownership import Polish
from ...motion.spans import spans_of
from ..strips.timing import Clock
from .line import Line, Patch, Redo

Fields = dict[str, Any]

DECLARED = ("name", "tag", "sound", "placement", "script", "start_seconds")
"""Properties of `LipwrightLine`. It holds the others by name."""
HELD = ("performance", "clock", "corrections", "listening", "about", "redos", "polish")

_VERSION = 1
_ABOUT: dict[str, Any] = dict.fromkeys(("language", "manner", "accepted", "parked"), str)
_ABOUT |= {"plays_muted": bool, "is_guest": bool}
_NO_CLOCK = Clock(np.array([0.0, 1.0]), np.array([0.0, 1e-3]))


def fields_of(line: Line) -> Fields:
    about = {name: getattr(line, name) for name in (*_ABOUT, "cuts")}
    return {name: getattr(line, "id" if name == "tag" else name) for name in DECLARED} | {
        "performance": line.stored,
        "clock": line.clock.to_bytes(),
        "corrections": corrections.to_json(line.corrections),
        "listening": json.dumps(line.listening),
        "about": json.dumps(about),
        "redos": _pack_redos(line.redos) if line.redos else None,
        "polish": _pack_patches(line.patches) if line.patches else None,
    }


def line_from(fields: Fields, manner: str) -> Line:
    """`manner` is that of the whole take, as 0.1.0 stored it."""
    damaged = []

    def read(name: str, parse: Callable[[Any], Any], default: Any) -> Any:
        try:
            is_absent = fields.get(name) is None and name not in ("performance", "clock")
            return default if is_absent else parse(fields.get(name))
        except (*DAMAGE, AttributeError, LookupError, LipwrightError) as error:
            if isinstance(error, LipwrightError) and not error.__cause__:
                raise  # It is from a newer release.
            damaged.append(name)
            return default

    listening = read("listening", lambda text: _pairs(json.loads(text)), ())
    was_guest = bool(listening) and listening[0][0] < -1e5
    line = Line(
        **{name: fields[name] for name in DECLARED if name != "tag"},
        clock=read("clock", Clock.from_bytes, _NO_CLOCK),
        stored=read("performance", _archived, b""),
        corrections=read("corrections", _corrections, ()),
        listening=listening,
        id=fields["tag"],
        redos=read("redos", _unpack_redos, ()),
        patches=read("polish", _unpack_patches, ()),
        **read("about", _about, {"manner": manner, "is_guest": was_guest}),
    )
    if not abs(line.start_seconds) < 1e6:
        line, damaged = replace(line, start_seconds=0.0, stored=b""), [*damaged, "performance"]
    return replace(line, damage=", ".join(damaged)) if damaged else line


def _archived(data: bytes) -> bytes:
    """Decoding waits until the line is played. This only tells an archive from anything else."""
    if not (data.startswith(b"PK") and data[-22:].startswith(b"PK")):
        raise ValueError("not an archive")
    return data


def _corrections(text: str) -> tuple[corrections.Correction, ...]:
    made = corrections.from_json(text)
    if not np.isfinite([[*each.heard[:2], each.strength] for each in made]).all():
        raise ValueError("not a number")
    return made


def _pairs(rows: Any) -> tuple[tuple[float, float], ...]:
    return tuple((float(start), float(end)) for start, end in rows)


def _about(text: str) -> Fields:
    stored = json.loads(text)
    about = {name: kind(stored[name]) for name, kind in _ABOUT.items()}
    return about | {"cuts": tuple(map(float, stored["cuts"]))}


def _pack_redos(redos: tuple[Redo, ...]) -> bytes:
    arrays = {str(n): np.frombuffer(each.stored, np.uint8) for n, each in enumerate(redos)}
    return archive(_VERSION, {"redos": [each[:-1] for each in redos]}, arrays)


def _unpack_redos(data: bytes) -> tuple[Redo, ...]:
    with opened(data, "This take", _VERSION, "") as (header, arrays):
        rows = enumerate(header["redos"])
        return tuple(Redo._make([*each, arrays[str(n)].tobytes()]) for n, each in rows)


def _pack_patches(patches: tuple[Patch, ...]) -> bytes:
    arrays = {
        f"{number} {name}": array
        for number, each in enumerate(patches)
        for name, array in (vars(each.polish) | vars(each.clock) | {"turns": each.turns}).items()
    }
    return archive(_VERSION, {"curves": [each.curve for each in patches]}, arrays)


def _unpack_patches(data: bytes) -> tuple[Patch, ...]:
    with opened(data, "This take", _VERSION, "") as (header, arrays):
        return tuple(
            Patch(
                curve,
                Polish(
                    arrays[f"{n} keys"].reshape(-1, WIDTH),
                    spans_of(arrays[f"{n} spans"]),
                    arrays[f"{n} written"].reshape(-1, SHAPE_WIDTH),
                ),
                Clock(arrays[f"{n} frames"], arrays[f"{n} seconds"]),
                spans_of(arrays[f"{n} turns"]),
            )
            for n, curve in enumerate(header["curves"])
        )

"""The picture that `inspect` draws. Every row has the same axis of time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..inference.engines.attention import REACH
from ..inference.rates import SAMPLE_RATE
from ..motion.arkit import columns
from ..motion.face import Face, mix
from ..motion.lips import REFERENCE
from ..motion.performance import RATE, Floats, Performance
from ..motion.phones import BILABIALS, SILENCE, VOWELS, Span
from ..options.settings import Settings

_INCHES_PER_SECOND, _LEAST_INCHES, _DPI = 2.2, 9, 110
_LEFT, _RIGHT, _TOP, _BOTTOM, _BETWEEN = 0.95, 1.5, 0.6, 0.55, 0.06
"""The margins, in inches."""
_COLOURS = ("#0b6fb0", "#d9730d", "#2a9468", "#a5529c")
_INK, _FAINT, _SHUT, _VOWEL, _CONSONANT = "#33383f", "#b9bec6", "#f6c6c0", "#fdebc4", "#dbe7f3"
_LETTER_INCHES = 0.075

_Curves = dict[str, dict[str, Floats]]


def draw(
    name: str,
    samples: Floats,
    performance: Performance,
    attention: Floats | None,
    settings: Settings,
    seconds: tuple[float, float],
) -> Figure:
    start, end = seconds
    shown = slice(int(start * RATE), int(end * RATE) + 2)
    face = mix(performance, performance.times, settings)
    curves = _curves(face)
    bands = {"Words": performance.words, "Phones": performance.phones}
    bands = {label: spans for label, spans in bands.items() if spans}
    maps = [] if attention is None else list(attention[shown].astype("f4").transpose(1, 2, 3, 0))
    heights = [1.0] + [0.26] * len(bands) + [0.95] * len(curves)
    for layer in maps:
        heights += [0.24] + [0.36] * len(layer)
    inches = max(_LEAST_INCHES, _INCHES_PER_SECOND * (end - start))
    figure, every = _rows(heights, inches, seconds)
    title = f"{name}   ·   {settings.engine} engine   ·   confidence {performance.confidence:.2f}"
    every[0].set_title(title, loc="left", color=_INK, parse_math=False, pad=22)
    rows = iter(every)
    _waveform(next(rows), samples, seconds, round(inches * _DPI))
    for label, spans in bands.items():
        _band(next(rows), label, spans, inches / (end - start))
    for label, lines in curves.items():
        axes = next(rows)
        for (line, values), colour in zip(lines.items(), _COLOURS, strict=False):
            axes.plot(face.times[shown], values[shown], color=colour, lw=1.3, label=line)
        if "gap" in lines:
            sealed, across = face.closure[shown] > 0.5, axes.get_xaxis_transform()
            axes.fill_between(
                face.times[shown], sealed, step="mid", transform=across, fc=_SHUT, label="sealed"
            )
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
        axes.grid(axis="y", color=_FAINT, lw=0.3)
        _label(axes, label)
    for number, layer in enumerate(maps, 1):
        _heading(next(rows), number)
        for head, weights in enumerate(layer, 1):
            _attention(next(rows), head, weights, shown.start)
    return figure


def _curves(face: Face) -> _Curves:
    def shapes(*names: str) -> dict[str, Floats]:
        return {name: face.weights[:, columns(name)].mean(axis=1) for name in names}

    wider = REFERENCE.width_mm(face.weights) - REFERENCE.rest_width_mm
    curves = {
        "Lips\nmm": {"gap": REFERENCE.gap_mm(face.weights), "width from rest": wider},
        "Mouth\nshapes": shapes("jawOpen", "mouthPucker", "mouthStretch", "mouthRollLower"),
        "Upper\nface": shapes("browInnerUp", "browDown", "eyeBlink"),
        "Head\ndegrees": dict(zip(("nod", "turn", "tilt"), np.degrees(face.head).T, strict=True)),
    }
    moving = [label for label, lines in curves.items() if np.any(list(lines.values()))]
    return {label: curves[label] for label in moving}


def _rows(
    heights: list[float], inches: float, seconds: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    bottoms = _TOP + np.cumsum(np.add(heights, _BETWEEN))
    wide, high = _LEFT + inches + _RIGHT, bottoms[-1] + _BOTTOM
    figure, rows = Figure((wide, high), _DPI), list[Axes]()
    for bottom, height in zip(bottoms, heights, strict=True):
        axes = figure.add_axes((_LEFT / wide, 1 - bottom / high, inches / wide, height / high))
        axes.set_xlim(seconds)
        axes.spines[:].set_visible(False)
        axes.tick_params(labelsize=7, colors=_INK, length=2)
        axes.xaxis.set_visible(len(rows) in (0, len(heights) - 1))
        rows.append(axes)
    for axes in (rows[0], rows[-1]):
        axes.locator_params(axis="x", nbins=round(inches * 1.2), steps=[1, 2, 5, 10])
    rows[0].xaxis.tick_top()
    rows[-1].set_xlabel("seconds", color=_INK, fontsize=9)
    return figure, rows


def _label(axes: Axes, text: str) -> None:
    axes.annotate(
        text,
        (0, 0.5),
        (-27, 0),
        "axes fraction",
        "offset points",
        ha="right",
        va="center",
        size=8.5,
    )


def _waveform(axes: Axes, samples: Floats, seconds: tuple[float, float], pixels: int) -> None:
    first, end = (int(each * SAMPLE_RATE) for each in seconds)
    starts = np.unique(np.linspace(first, end, pixels, endpoint=False, dtype=int))
    low, high = (each.reduceat(samples[: end + 1], starts) for each in (np.minimum, np.maximum))
    axes.fill_between(starts / SAMPLE_RATE, low, high, color=_INK, lw=0.4)
    axes.set_yticks([])
    _label(axes, "Sound")


def _band(axes: Axes, label: str, spans: Sequence[Span], inches_per_second: float) -> None:
    first, last = axes.get_xlim()
    for start, end, name in spans:
        start, end = max(start, first), min(end, last)
        if start < end and name != SILENCE:
            kinds = {_SHUT: BILABIALS, _VOWEL: VOWELS} if label == "Phones" else {}
            colour = next((each for each, names in kinds.items() if name in names), _CONSONANT)
            axes.axvspan(start, end, fc=colour, ec="white", lw=0.8)
            fits = len(name) * _LETTER_INCHES < (end - start) * inches_per_second
            axes.text(
                (start + end) / 2,
                0.47,
                name,
                ha="center",
                va="center",
                color=_INK,
                fontsize=7.5 if fits else 6,
                rotation=0 if fits or len(name) == 1 or label == "Words" else 90,
                parse_math=False,
            )
    axes.set_yticks([])
    _label(axes, label)


def _heading(axes: Axes, layer: int) -> None:
    reach_ms = REACH * 1000 // RATE
    text = (
        f"Attention in layer {layer} of the precise decoder. Each strip runs from {reach_ms} ms "
        f"before its frame, at the bottom, to {reach_ms} ms after. Darker is more."
    )
    axes.text(0, 0.1, text, transform=axes.transAxes, color=_INK, fontsize=8.5)
    axes.set_axis_off()


def _attention(axes: Axes, head: int, weights: Floats, first: int) -> None:
    """`weights` are (2 * REACH + 1, samples)."""
    limits = axes.get_xlim()
    left, right = (first + np.array([0, weights.shape[1]]) - 0.5) / RATE
    axes.imshow(
        np.sqrt(weights),
        "PuBu",
        aspect="auto",
        origin="lower",
        extent=(left, right, -1, 1),
        vmin=0,
        interpolation="nearest",
    )
    axes.set(xlim=limits, yticks=[0], yticklabels=[""])
    lags_ms = np.abs(np.arange(-REACH, REACH + 1)) * 1000 / RATE
    usual_ms = lags_ms @ weights.sum(axis=1) / weights.sum()
    about = f"  looks {usual_ms:.0f} ms away"
    axes.text(1, 0.5, about, transform=axes.transAxes, va="center", color=_INK, fontsize=7.5)
    _label(axes, f"head {head}")

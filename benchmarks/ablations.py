"""What each part of the `expressive` engine is worth, on natural footage of unseen speakers.

python benchmarks/ablations.py CORPUS [--steps 2000] [--cache DIR]

Each recording's first half is the style's reference, and its second half is scored.
"""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import torch
from expressive import (
    EXPRESSIVE,
    arguments,
    halves,
    head_speed,
    in_style_of,
    natural_captures,
    style_of,
)
from torch import Tensor, nn

from lipwright.inference.backends.pytorch import TorchRunner
from lipwright.inference.engine import Engine
from lipwright.inference.engines.expressive import Expressive
from lipwright.inference.networks.blocks import DecoderBlock
from lipwright.inference.networks.decoder import HEADS
from lipwright.inference.networks.denoiser import Denoiser
from lipwright.inference.windows import ONE_CORE
from lipwright.motion.styles import Style
from lipwright.training.captures import Capture
from lipwright.training.expressive import Recipe, train_denoiser, train_style_encoder
from lipwright.training.metrics import pooled, score
from lipwright.training.pipeline import Pipeline

_SEEDS = range(10)


class _UnmaskedBlock(DecoderBlock):
    """Each token may attend to any of the window's sound, and knows only both their positions."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 2 * width, HEADS)
        self.cross = nn.MultiheadAttention(width, HEADS, batch_first=True)

    def forward(self, frames: Tensor, sound: Tensor, bias: Tensor) -> Tensor:
        _, length, width = frames.shape
        angle = torch.arange(length)[:, None] * torch.logspace(0, -2, width // 2)
        place = torch.cat([angle.sin(), angle.cos()], dim=1).to(frames)
        heard, _ = self.cross(frames + place, sound + place, sound, need_weights=False)
        return super().forward(frames, heard, bias)


def _unmasked(width: int, layers: int) -> Denoiser:
    denoiser = Denoiser(width, layers)
    denoiser.blocks = nn.ModuleList(_UnmaskedBlock(width) for _ in range(layers))
    return denoiser


@dataclass(frozen=True)
class _Styleless(Expressive):
    def encode(self, style: Style) -> np.ndarray:
        return 0 * super().encode(style)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--steps", type=int, default=2000)
    options = parser.parse_args()
    pipeline = Pipeline(options.corpus, options.cache)
    run, speakers = pipeline.run, pipeline.speakers()
    encoder = train_style_encoder(run, speakers)

    def trained(name: str, **changes: object) -> Expressive:
        recipe = Recipe(options.steps, **changes)
        denoiser = train_denoiser(run, f"{name}-{options.steps}", speakers, encoder, recipe)
        modules, runner = {"expressive": denoiser, "style": encoder}, TorchRunner(run.device)
        unsaved = SimpleNamespace(
            network=lambda name: runner.wrap(name, modules[name.partition(".")[0]]),
            capacity=ONE_CORE,
        )
        return Expressive(unsaved, denoiser.presets.detach().cpu().numpy())

    whole = trained("whole")
    variants = {
        "Whole": whole,
        "No alignment mask": trained("unmasked", network=_unmasked),
        "No geometric loss": trained("parameters", geometric=False),
        "No style encoder": _Styleless(whole.backend, whole.presets),
        "No guidance": replace(whole, sound_guidance=1, style_guidance=1),
    }
    engine, pairs = Engine(), [halves(each) for each in natural_captures(options, options.split)]
    print("| | LVE (mm) | FDD (mm) | MOD (mm) | BA | Head speed | Head jerk | Nods repeated |")
    for name, variant in variants.items():
        engine.expressive = variant
        print(f"| {name} |", " | ".join(_figures(engine, pairs)), "|")


def _figures(engine: Engine, pairs: list[tuple[Capture, Capture]]) -> list[str]:
    scores, speeds, jerks, repeats = [], [], [], []
    for first, second in pairs:
        style = style_of(engine, first)
        takes = [in_style_of(style, engine, second.samples, seed) for seed in _SEEDS]
        scores += [score(take, second.motion, EXPRESSIVE) for take in takes]
        heads = np.array([take.head for take in takes])
        speeds += [head_speed(head).mean() for head in heads]
        jerks.append(
            np.abs(np.diff(heads, 3, axis=1)).mean() / np.abs(np.diff(heads, axis=1)).mean()
        )
        # Nods that the sound causes come at the same moments in every take.
        repeats.append(np.corrcoef(np.diff(heads[..., 0]))[np.triu_indices(len(takes), 1)].mean())
    figures = (*pooled(scores)[:-1], np.mean(speeds), np.mean(jerks), np.mean(repeats))
    return [f"{each:.2f}" for each in figures]


if __name__ == "__main__":
    main()

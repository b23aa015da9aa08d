"""Compare decoders on natural footage of training speakers that each has not seen.

python benchmarks/cross_validation.py CORPUS [--cache DIR]

Models are chosen this way, so that the judge's clips stay a test. It shares training's cache.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from corpus_options import corpus_parser

from lipwright.inference.engines.articulation import LIP_EFFECT_MM
from lipwright.inference.networks.decoder import Decoder
from lipwright.training import precise
from lipwright.training.pipeline import Pipeline

_FOLDS = 3
_NATURAL = "hdtf"
_DECODERS = {
    "Transformer": ["attention", "attention"],
    "LSTM": ["lstm", "lstm"],
    "hybrid, with an LSTM": ["lstm", "attention"],
    "hybrid, with a convolution": ["convolution", "attention"],
}


def main() -> None:
    options = corpus_parser(__doc__).parse_args()
    pipeline = Pipeline(options.corpus, options.cache)
    for name, layers in _DECODERS.items():
        recipe = replace(precise.TEACHER, size={**precise.TEACHER.size, "layers": layers})
        gap_r, width_r = np.mean(list(_correlations(pipeline, name, recipe)), axis=0)
        weights = sum(each.numel() for each in Decoder(**recipe.size).parameters())
        print(f"{name:28} {weights} weights  gap_r {gap_r:.3f}  width_r {width_r:.3f}")


def _correlations(pipeline: Pipeline, name: str, recipe: precise.Recipe) -> Iterator[list[float]]:
    """Each clip's, of the gap and of the width with the tracked ones, at no offset."""
    run = replace(pipeline.run, cache=pipeline.run.cache.inside("cross-validation"))
    video, whole = pipeline.video, pipeline.footage()[0]
    speakers = sorted({clip.speaker for clip in video.clips if clip.collection == _NATURAL})
    for fold in range(_FOLDS):
        hidden = speakers[fold::_FOLDS]
        decoder = precise.train_decoder(
            run, f"{name} {fold}", pipeline.listener, pipeline.footage(hidden), recipe
        )
        for frames in (
            video.frames(n) for n, clip in enumerate(video.clips) if clip.speaker in hidden
        ):
            features = np.hstack([each[frames] for each in pipeline.teachers_features(video)])
            made = precise.predict(
                run, pipeline.listener, [decoder], features, 0 * whole.occupancy[frames]
            )
            ours, theirs = (
                (each[whole.seen[frames]] @ LIP_EFFECT_MM).T for each in (made, whole.mouth[frames])
            )
            yield [np.corrcoef(*pair)[0, 1] for pair in zip(ours, theirs, strict=True)]


if __name__ == "__main__":
    main()

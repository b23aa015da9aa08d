"""Fine-tune on five minutes of GRID's first speaker, and score on other clips of him.

python benchmarks/actor.py CORPUS [--cache DIR] [--minutes N]

The decoder that ships has seen him. So this first trains one that has not, and nor have its
teachers. That shares training's cache. The fine-tuning does not: its time includes the tracking.
"""

import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from corpus_options import corpus_parser

from lipwright.inference.engine import Engine
from lipwright.inference.networks import weights
from lipwright.training import precise
from lipwright.training.actor import audition, train_actor
from lipwright.training.cache import Cache
from lipwright.training.captures import read_captures
from lipwright.training.captures.finder import Finder
from lipwright.training.corpus import read_index
from lipwright.training.pipeline import Pipeline

_SPEAKER, _COLLECTION = "grid01", "grid_s1"
_CLIPS_A_MINUTE = 20
_EXCERPTS = (12, 4)
"""Natural and recited, in a batch. Without him, little recited footage is left."""


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    pipeline = Pipeline(options.corpus, options.cache)
    videos = [x.path for x in read_index(options.corpus / "video") if x.collection == _COLLECTION]
    unseen = videos[5::10]
    others = [each for each in videos if each not in unseen]
    count = round(options.minutes * _CLIPS_A_MINUTE)
    given = [others[number * len(others) // count] for number in range(count)]
    with tempfile.TemporaryDirectory() as scratch:
        base, model = Path(scratch, "weights"), Path(scratch, "actor.safetensors")
        _write_base(pipeline, base)
        start, start_cpu = time.perf_counter(), time.process_time()
        engine = Engine(weights_folder=base)
        sources = Finder(Cache(Path(scratch)), "train").find(given)
        print(train_actor(engine, sources, model, print))
        print(
            f"{count} clips took {time.perf_counter() - start:.0f} s, "
            f"and {time.process_time() - start_cpu:.0f} s of CPU time"
        )
        finder = Finder(pipeline.root, "dev")
        for name, paths in (("His other clips", unseen), ("Others", [options.corpus / "video"])):
            captures, _ = read_captures(finder.find(paths), engine)
            print(f"{name}: {len(captures)}, opening {audition.own_opening_mm(captures):.1f} mm")
            for when, each in (("before", ""), ("after", str(model))):
                print(f"  {when:6} {audition.try_model(engine, captures, each)}")


def _write_base(pipeline: Pipeline, folder: Path) -> None:
    run = replace(pipeline.run, cache=pipeline.run.cache.inside(f"without-{_SPEAKER}"))
    footage = [
        replace(lesson, count=count)
        for lesson, count in zip(pipeline.footage([_SPEAKER]), _EXCERPTS, strict=True)
    ]
    shutil.copytree(weights.FOLDER, folder)
    decoder = pipeline.decoder(run, footage)
    weights.save(
        folder / "precise.safetensors", decoder, precise.STUDENT.size, pipeline.features.id
    )


if __name__ == "__main__":
    main()

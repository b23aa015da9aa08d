"""From an actor's captures to a model that has proved better than the one it starts from."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from ...common.files import replacing
from ...errors import LipwrightError
from ...inference.backends.devices import choose_device
from ...inference.engine import Engine
from ...inference.networks import weights
from .. import precise
from ..cache import Cache
from ..captures import Source, read_captures, speakers
from ..loop import Run
from . import audition
from .audition import Trial, seen_seconds
from .fine_tuning import fine_tune

log = logging.getLogger(__name__)


def train_actor(
    engine: Engine, sources: Sequence[Source], path: Path, left_out: Callable[[str], None]
) -> str:
    """Write the model to `path`, and give its figures. If it is no better, `path` is untouched."""
    if len(people := speakers(sources)) > 1:
        raise LipwrightError(f"These are several people. Add --speaker: {', '.join(people)}.")
    captures, unread = read_captures(sources, engine)
    pieces, unfit = audition.usable_pieces(engine, captures)
    for problem in unread + unfit:
        left_out(problem)
    learned, held = audition.hold_out(pieces)
    log.info("Learning from %.0f s", seen_seconds(learned))
    device = choose_device(engine.device) if isinstance(engine.device, str) else engine.device
    with tempfile.TemporaryDirectory() as folder:
        decoder = fine_tune(Run(Cache(Path(folder)), device), engine, learned)
        tried = Path(folder) / path.name
        weights.save(tried, decoder, precise.STUDENT.size, engine.actors.hearing_id)
        before, after = (audition.try_model(engine, held, model) for model in ("", str(tried)))
        if shortfall := after.shortfall(before):
            raise LipwrightError(
                f"The fine-tuned model is not saved: on the footage held out, {shortfall}. "
                "Give more or clearer footage of one person, or keep the standard model."
            )
        with replacing(path) as partial:
            shutil.copyfile(tried, partial)
    return _report(before, after, seen_seconds(held), audition.own_opening_mm(held))


def _report(before: Trial, after: Trial, seconds: float, own_opening_mm: float) -> str:
    return (
        f"On {seconds:.0f} s that were held out:\n"
        f"                  Before   After\n"
        f"  LVE (mm)        {before.lve_mm:6.2f}  {after.lve_mm:6.2f}\n"
        f"  MOD (mm)        {before.mod_mm:6.2f}  {after.mod_mm:6.2f}\n"
        f"  Opening (mm)    {before.opening_mm:6.1f}  {after.opening_mm:6.1f}"
        f"  (the actor's is {own_opening_mm:.1f})\n"
        f"  Sealed p, b, m  {before.sealed:6}  {after.sealed:6}  (of {after.bilabials})"
    )

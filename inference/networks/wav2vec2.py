"""The pretrained wav2vec2 model: fetching it, and keeping a copy of the layers that we use."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
import safetensors.torch
import torch
from torch import Tensor

from ...common.files import replacing
from ...errors import LipwrightError
from ..windows import Progress

if TYPE_CHECKING:
    from transformers import Wav2Vec2Model

NAME = "facebook/wav2vec2-base-960h"
REVISION = "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
WIDTH, HIDDEN, HEADS = 768, 3072, 12
LAYERS = 4
"""Later layers hold letters more than lips."""
FIRST_MIXED_LAYER = 2
"""The features are the mean of the outputs from this layer on."""
DIGEST = "45daf4711252"
"""Of those layers' weights. Everything in `weights/` was trained on exactly these."""

_WEIGHTS = "model.safetensors"
_PARTS = {
    "query_key_value": ("attention.q_proj", "attention.k_proj", "attention.v_proj"),
    "merge": ("attention.out_proj",),
    "attention_norm": ("layer_norm",),
    "expand": ("feed_forward.intermediate_dense",),
    "contract": ("feed_forward.output_dense",),
    "final_norm": ("final_layer_norm",),
}


def cache_folder() -> Path:
    return Path(os.environ.get("LIPWRIGHT_CACHE") or platformdirs.user_cache_dir("lipwright"))


def _named_folder() -> Path | None:
    return Path(named) if (named := os.environ.get("LIPWRIGHT_ENCODER")) else None


def stock_model(folder: Path | None = None) -> "Wav2Vec2Model":
    """The whole model as transformers loads it, from `folder` or else by name."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = folder or _named_folder() or _fetch(None)
    try:
        return transformers.Wav2Vec2Model.from_pretrained(folder, local_files_only=True).eval()
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise _not_the_model(folder) from error


def layer_weights(
    folder: Path | None = None, progress: Progress | None = None
) -> dict[str, Tensor]:
    """The first layers as the state of our own blocks. Only the first call needs transformers."""
    path = cache_folder() / f"wav2vec2-{DIGEST}.safetensors"
    folder = folder or _named_folder()
    if folder and not (folder / _WEIGHTS).is_file():
        raise _not_the_model(folder)
    with suppress(OSError, safetensors.SafetensorError):  # If not made yet, or damaged, make it.
        return safetensors.torch.load_file(path)
    source = folder or _fetch(progress)
    try:
        weights = _cut(source)
    except LipwrightError:
        if folder:
            raise
        weights = _cut(_fetch(progress, afresh=True))
    with replacing(path) as partial:
        safetensors.torch.save_file(weights, partial)
    return weights


def digest(weights: dict[str, Tensor]) -> str:
    checksum = hashlib.sha256()
    for name in sorted(weights):
        checksum.update(weights[name].float().contiguous().numpy().data)
    return checksum.hexdigest()[:12]


def _fetch(progress: Progress | None, afresh: bool = False) -> Path:
    import huggingface_hub
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), disable=True
            )

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if progress and self.total:
                progress(self.n / self.total)

    try:
        for name, bar in (("config.json", None), (_WEIGHTS, progress and Reporter)):
            path = huggingface_hub.hf_hub_download(
                NAME, name, revision=REVISION, force_download=afresh, tqdm_class=bar
            )
    except (OSError, ValueError) as error:
        raise LipwrightError(
            f"The speech model {NAME} could not be downloaded ({str(error).splitlines()[0]}). "
            "Go online once (in Blender, allow online access in the preferences and click Set Up), "
            "or choose an encoder folder (LIPWRIGHT_ENCODER)."
        ) from error
    return Path(path).parent


def _cut(folder: Path) -> dict[str, Tensor]:
    layers = stock_model(folder).encoder.layers[:LAYERS]
    weights = {
        f"{number}.{ours}.{kind}": torch.cat(
            [layer.state_dict()[f"{part}.{kind}"] for part in theirs]
        )
        for number, layer in enumerate(layers)
        for ours, theirs in _PARTS.items()
        for kind in ("weight", "bias")
    }
    if digest(weights) != DIGEST:
        raise _not_the_model(folder)
    return weights


def _not_the_model(folder: Path) -> LipwrightError:
    return LipwrightError(
        f"{folder} does not hold the speech model that Lipwright was trained on. It needs "
        f"config.json and {_WEIGHTS} from huggingface.co/{NAME}, at revision {REVISION}."
    )

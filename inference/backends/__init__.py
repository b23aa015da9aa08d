"""Running the networks by name, on whichever hardware is best. `networks/graphs.py` has the names.

ONNX Runtime serves every machine, on the CPU or through WebGPU. torch is used for CUDA and for
Apple's GPU where it is installed. If a graphics card fails, the CPU takes over.
"""

import importlib.util
import shutil
import sys
import threading
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ...common.notices import card_failed
from ...errors import LipwrightError
from ...motion.performance import Floats
from ..networks.layout import ENCODER_WINDOWS
from ..rates import FRAME_SAMPLES, SAMPLE_RATE
from ..stored import FOLDER, Weights, read_weights
from ..windows import Capacity
from . import onnx

if TYPE_CHECKING:
    from .devices import Device

Network = Callable[..., list[Floats]]
"""float32 arrays to float32 arrays."""

_FILES_KEPT = 3
"""Several graphs take their weights from one file."""
_TEST_FRAMES = 40
_HOPELESS = 5
_LEAST_LIKENESS = 0.98
"""How well a card's features must correlate with the CPU's, which are rounded to integers."""


class Runner(Protocol):
    """Runs networks with one library on one device."""

    @property
    def description(self) -> str: ...

    @property
    def capacity(self) -> Capacity: ...

    def load(self, name: str, weights: Weights) -> Network: ...


class Backend:
    def __init__(
        self,
        device: "str | Device" = "auto",
        folder: Path = FOLDER,
        before_card: Callable[[], None] | None = None,
    ) -> None:
        """`device` is as in the Settings. A torch Device is used as it is, with no trial.

        `before_card` is called before a card is first touched, since a driver can end the process.
        """
        self.folder = folder
        self.notice = ""
        """Why the CPU is in use, if a graphics card was expected."""
        self.encoder_id = read_weights(folder / "emotion.safetensors").encoder_id
        self._cpu: Runner = onnx.cpu(folder)
        self._runner: Runner = self._cpu
        self._loaded: dict[tuple[Runner, str], tuple[Weights | None, Network]] = {}
        self._read = lru_cache(_FILES_KEPT)(read_weights)
        self._loading = defaultdict[str, threading.Lock](threading.Lock)
        self._before_card = before_card
        self._streams_on_cpu = self._is_untried = device == "auto"
        if not isinstance(device, str):
            from .pytorch import TorchRunner

            self._cpu = self._runner = TorchRunner(device)
        elif device not in ("auto", "cpu"):
            self._choose_card(device)

    @property
    def description(self) -> str:
        return self._runner.description

    @property
    def capacity(self) -> Capacity:
        return self._runner.capacity

    @property
    def is_on_card(self) -> bool:
        return self._runner is not self._cpu

    def try_card(self) -> None:
        """Let `auto` choose, once. Starting a card takes longer than the CPU takes over a line."""
        if self._is_untried:
            self._choose_card("auto")
            self._is_untried = False

    def weights(self, name: str) -> Weights:
        return self._read(self.folder / f"{name.partition('.')[0]}.safetensors", self.encoder_id)

    def network(self, name: str, weights: Weights | None = None) -> Network:
        """The network of this name, which is loaded on first use.

        `weights` stand in for those in the folder.
        """
        return partial(self._run, name, weights)

    def load_ahead(self, names: Sequence[str]) -> None:
        """Load networks on a spare core. A network that fails to load fails again when
        it is used.
        """
        runner = self._runner
        missing = [name for name in names if (runner, name) not in self._loaded]
        if missing and runner.capacity.calls > 1:
            runner.capacity.threads.submit(lambda: [self._load(runner, name) for name in missing])

    def stream_network(self, name: str) -> Network:
        """A stream's steps are too small for a card to gain, so `auto` leaves them to the CPU."""
        if self._streams_on_cpu:
            return lambda *inputs: self._load(self._cpu, name)(*inputs)
        return self.network(name)

    def _run(self, name: str, weights: Weights | None, *arrays: Floats) -> list[Floats]:
        inputs = [np.asarray(each, np.float32) for each in arrays]
        if self.is_on_card:
            try:
                outputs = self._load(self._runner, name, weights)(*inputs)
                if all(np.isfinite(each).all() for each in outputs):
                    return outputs
                self._give_up("it gave values that are not numbers")
            except LipwrightError:
                raise
            except Exception as error:  # Neither library has a base class for a device's errors.
                self._give_up(error)
        return self._load(self._cpu, name, weights)(*inputs)

    def _load(self, runner: Runner, name: str, weights: Weights | None = None) -> Network:
        with self._loading[name]:
            loaded = self._loaded.get((runner, name))
            if not loaded or loaded[0] is not weights:
                loaded = weights, runner.load(name, weights or self.weights(name))
                self._loaded[runner, name] = loaded
        return loaded[1]

    def _give_up(self, cause: object) -> None:
        self._use(self._cpu)
        self.notice = card_failed(cause)

    def _use(self, runner: Runner) -> None:
        self._runner = runner
        self._loaded = {key: each for key, each in [*self._loaded.items()] if key[0] is runner}

    def _choose_card(self, device: str) -> None:
        """The first that gives the right answer, and for `auto`, gives it sooner than the CPU."""
        for runner in _cards(device, self.folder):
            ours, sound = self._load(self._cpu, "encoder"), _test_sound(_TEST_FRAMES)
            if self._before_card:
                self._before_card()
            try:
                theirs = self._load(runner, "encoder")
                if not _likeness(theirs(sound)[0], ours(sound)[0]) > _LEAST_LIKENESS:
                    raise ArithmeticError("it gave a wrong answer to a test")
                is_chosen = device != "auto" or _is_faster(theirs, ours)
            except Exception as error:
                self._give_up(error)
                continue
            self._use(runner if is_chosen else self._cpu)
            if is_chosen:
                self.notice = ""
                return
        if device != "auto" and not self.notice:
            raise LipwrightError(
                f"The device {device} was chosen, but no graphics card that Lipwright can use was "
                "found. Update the graphics driver, or choose the device auto or cpu."
            )


def _likeness(some: Floats, others: Floats) -> float:
    """The correlation over time of two sets of (1, frames, width) features."""
    return np.corrcoef([(each - each.mean(axis=1)).ravel() for each in (some, others)])[0, 1]


def _is_faster(card: Network, cpu: Network) -> bool:
    """Whether the card beats the CPU on a whole window.

    A hopelessly slow one is not given that test.
    """

    def seconds(encode: Network, frames: int) -> float:
        sound = _test_sound(frames)
        return timeit.timeit(lambda: encode(sound), number=1)

    if seconds(card, _TEST_FRAMES) > _HOPELESS * seconds(cpu, _TEST_FRAMES):
        return False
    whole = ENCODER_WINDOWS.longest
    # A card may compile its programs anew for another length.
    return min(seconds(card, whole), seconds(card, whole)) < seconds(cpu, whole)


def _cards(device: str, folder: Path) -> Iterator[Runner]:
    # Importing torch takes seconds, so it is asked only where it may have a card.
    may_have_card = device != "auto" or sys.platform == "darwin" or shutil.which("nvidia-smi")
    if device != "gpu" and may_have_card and importlib.util.find_spec("torch"):
        from .pytorch import cards

        yield from cards(device)
    yield from onnx.cards(folder)


def _test_sound(frames: int) -> Floats:
    """A buzz that glides and swells like syllables, over a little noise."""
    seconds = np.arange(frames * FRAME_SAMPLES) / SAMPLE_RATE
    buzz = (110 * seconds + 30 * seconds**2) % 1 - 0.5
    hiss = np.sin(1e9 * seconds**2)
    sound = buzz * np.sin(9 * seconds) ** 2 + 0.05 * hiss * np.cos(5 * seconds) ** 2
    return sound.astype(np.float32).reshape(1, -1, FRAME_SAMPLES)

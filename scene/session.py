"""What Lipwright keeps in memory about the open file. Loading another file resets it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

_Value = TypeVar("_Value")


class Session:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._caches: dict[str, dict[Any, Any]] = {}
        self.is_keying = False
        """Measuring a character updates the scene, and so calls the handlers that would key it."""
        self.is_quiet = False
        """Lipwright itself is setting properties, so that their callbacks see no edit."""
        self.has_keyed = False
        """The next update of an action is that of Lipwright's own keys."""
        self.has_edits = False
        """Something else has updated an action since its keys were last read."""
        self.dragged_until = 0.0
        """Until this `time.monotonic()`, a slider counts as still being dragged."""
        self.last_frames = 0, 0, 0

    def cache(self, name: str) -> dict[Any, Any]:
        """A named cache. It must hold no Blender data, which an undo would free."""
        return self._caches.setdefault(name, {})

    def recent(self, name: str, key: Hashable, make: Callable[[], _Value], most: int) -> _Value:
        """A value from a cache that keeps only the `most` values that were used last."""
        cache = self.cache(name)
        value: _Value = cache.pop(key) if key in cache else make()
        cache[key] = value
        while len(cache) > most:
            del cache[next(iter(cache))]
        return value

    @contextmanager
    def during(self, flag: Literal["is_keying", "is_quiet"]) -> Iterator[None]:
        was = getattr(self, flag)
        setattr(self, flag, True)
        try:
            yield
        finally:
            setattr(self, flag, was)


SESSION = Session()

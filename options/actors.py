"""Where the models of a studio's own actors are kept, and finding one by name or path."""

from pathlib import Path

from ..common.files import is_file, library
from ..errors import LipwrightError

SUFFIX = ".safetensors"


def actor_names() -> list[str]:
    return sorted((each.stem for each in library("actors").glob(f"[!.]*{SUFFIX}")), key=str.lower)


def actor_path(model: str) -> Path:
    """A name is one in the user's library, in any case. A path ends in the suffix."""
    if model.lower().endswith(SUFFIX):
        return Path(model).expanduser()
    if not model.strip(". ") or model.startswith(".") or set(model) & set('/\\:*?"<>|\0'):
        raise LipwrightError(
            f"{model!r} cannot name an actor. Give a plain name, or a path that ends in {SUFFIX}."
        )
    names = actor_names()
    alike = (name for name in names if name.casefold() == model.casefold())
    return library("actors") / f"{model if model in names else next(alike, model)}{SUFFIX}"


def find_actor(model: str) -> Path:
    path = actor_path(model)
    if not is_file(path):
        known = f"Choose from {', '.join(names)}, or copy" if (names := actor_names()) else "Copy"
        raise LipwrightError(f"There is no actor {model!r}. {known} its model to {path}.")
    return path

"""The one exception that is meant for users."""


class LipwrightError(Exception):
    """Something the user can put right. The message names the thing, the cause and the remedy."""


def refuse_newer(name: object, version: int, newest: int) -> None:
    """Whatever is stored has a version, and a release reads those up to its own `newest`."""
    if version > newest:
        raise LipwrightError(f"{name} was saved by a newer Lipwright. Update Lipwright to use it.")


def damaged(path: object) -> LipwrightError:
    """For a file that comes with Lipwright."""
    return LipwrightError(f"{path} is missing or damaged. Install Lipwright again.")

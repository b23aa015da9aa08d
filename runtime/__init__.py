"""The worker process, in which the models run: its Python, its start and its end."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .installation import Installation

locators: list[Callable[[], "Installation"]] = []
"""While the add-on is enabled, it says here where the worker is, with no need to import that."""

"""The one exception that is meant for users."""


class LipwrightError(Exception):
    """Something the user can put right. The message names the thing, the cause and the remedy."""

"""The exceptions that Cleanplate raises on purpose."""


class CleanplateError(Exception):
    """The root of them all. The message is written for the user."""

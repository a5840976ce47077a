"""Messages about names that are not known."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_LISTED = 12


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    choices = {choice.lower(): choice for choice in known}
    message = f"unknown {kind} '{name}'"
    if nearest := get_close_matches(str(name).lower(), choices, n=1):
        return f"{message}; did you mean '{choices[nearest[0]]}'?"
    if 0 < len(choices) <= MOST_LISTED:
        return f"{message}; the choices are {', '.join(choices.values())}"
    return message

"""Messages about names that are not known."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

MOST_LISTED = 12
_LONGEST_SHOWN = 200


def nearest(name: str, known: Iterable[str]) -> str | None:
    choices = {choice.lower(): choice for choice in known}
    return next((choices[match] for match in get_close_matches(name.lower(), choices)), None)


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    name = name[:_LONGEST_SHOWN]
    message = f"unknown {kind} '{name}'"
    if near := nearest(name, known):
        return f"{message}; did you mean '{near}'?"
    if 0 < len(known) <= MOST_LISTED:
        return f"{message}; the choices are {', '.join(known)}"
    return message

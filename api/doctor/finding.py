"""One line of the doctor's report."""

from typing import NamedTuple


class Finding(NamedTuple):
    subject: str
    text: str
    healthy: bool = True

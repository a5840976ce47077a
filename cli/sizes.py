"""Sizes in bytes, as they are typed and printed."""

import re

import typer

_UNITS = "KMGT"


def parse_size(text: str) -> int:
    size = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([KMGT])(?:I?B)?", text.strip().upper())
    if not size:
        raise typer.BadParameter(f"'{text}' is not a size with a unit, such as 512M or 4G")
    return int(float(size[1]) * (1024 << 10 * _UNITS.index(size[2])))


def describe_size(size: int) -> str:
    power = min(max((size.bit_length() - 1) // 10, 1), len(_UNITS))
    return f"{round(size / 1024**power, 1):g}{_UNITS[power - 1]}"

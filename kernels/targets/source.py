"""Kernel bodies as plain Python functions, and their rebinding to a target."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

_helpers: set[object] = set()


def helper[F: Callable[..., Any]](function: F) -> F:
    """Marks a function that kernel bodies may call."""
    _helpers.add(function)
    return function


def rebound(
    function: Callable[..., Any],
    compile_helper: Callable[[Callable[..., Any]], object],
    substitute: Callable[[object], object],
) -> FunctionType:
    """A copy of `function` that sees the target's helpers, maths and constants."""
    source = cast(FunctionType, function)
    scope: dict[str, Any] = {"__name__": source.__module__, "abs": substitute(abs)}
    for name in source.__globals__.keys() & set(source.__code__.co_names):
        value = source.__globals__[name]
        is_helper = isinstance(value, FunctionType) and value in _helpers
        scope[name] = compile_helper(value) if is_helper else substitute(value)
    code = source.__code__.replace(co_consts=tuple(map(substitute, source.__code__.co_consts)))
    return FunctionType(code, scope)

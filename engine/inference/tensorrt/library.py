"""Finds TensorRT. The classic library and TensorRT for RTX have nearly the same API."""

import logging
from collections import deque
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from cleanplate.engine.errors import CleanplateError

MODULES = ("tensorrt", "tensorrt_rtx")
"""The classic one comes first: no extra brings it, so whoever installed it chose it."""
OLDEST_CLASSIC = (10, 3)

log = logging.getLogger("cleanplate")


class NoTensorRT(CleanplateError):
    """It is missing, or does not load."""


class Library:
    def __init__(self, module: Any) -> None:
        self.trt = module
        self.rtx: bool = module.__name__ == "tensorrt_rtx"
        self.label = f"{module.__name__} {module.__version__}"
        errors = self._errors = deque[str](maxlen=4)

        class Logger(module.ILogger):  # type: ignore[misc]
            def log(self, severity: Any, message: str) -> None:
                if int(severity) <= int(module.ILogger.Severity.ERROR):
                    errors.append(message)
                log.debug("TensorRT: %s", message)

        self.logger = Logger()
        """It must outlive everything that is made with it."""

    def supports(self, gpu_capability: int) -> bool:
        return self.target(gpu_capability) is not None if self.rtx else gpu_capability >= 75

    def target(self, gpu_capability: int) -> Any:
        """TensorRT for RTX's name for such GPUs, if it has one."""
        return getattr(self.trt.ComputeCapability, f"SM{gpu_capability}", None)

    def require(self, result: Any, action: str) -> Any:
        """TensorRT fails by giving None or False, and tells only its logger why."""
        causes = "; ".join(self._errors.copy())
        self._errors.clear()
        if result is None or result is False:
            raise CleanplateError(
                f"{self.label} could not {action}: {causes or 'it gave no cause'}; "
                "--runtime torch does without it"
            )
        return result


@cache
def library() -> Library:
    name = next((name for name in MODULES if find_spec(name)), None)
    for needed, found in (("TensorRT", name), ("onnx", find_spec("onnx"))):
        if not found:
            raise NoTensorRT(f"{needed} is not installed; it comes with the extra tensorrt")
    try:
        found_library = Library(import_module(str(name)))
    except (ImportError, OSError) as error:
        raise NoTensorRT(f"{name} does not load: {error}") from None
    release = tuple(map(int, found_library.trt.__version__.split(".")[:2]))
    if not found_library.rtx and release < OLDEST_CLASSIC:
        oldest = ".".join(map(str, OLDEST_CLASSIC))
        raise NoTensorRT(f"{found_library.label} is too old; {oldest} or later is needed")
    return found_library

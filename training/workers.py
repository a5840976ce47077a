"""Makes examples in other processes, ahead of their use."""

from collections.abc import Callable, Iterable, Iterator

import cv2
import OpenImageIO as oiio
from torch.utils.data import DataLoader, Dataset

from cleanplate.api import CleanplateError


class _Jobs[Result](Dataset[Result | CleanplateError]):
    def __init__(self, job: Callable[[int], Result]) -> None:
        self.job = job

    def __getitem__(self, number: int) -> Result | CleanplateError:
        try:
            return self.job(number)
        except CleanplateError as error:  # The loader would bury its message in a traceback.
            return error


def stop_thread_pools() -> None:
    """Call before any picture is read. Workers are forked, to share the pictures, and would wait
    for ever on threads that only their parent has."""
    cv2.setNumThreads(0)
    oiio.attribute("threads", 1)
    oiio.attribute("exr_threads", -1)


def results[Result](
    job: Callable[[int], Result], numbers: Iterable[int], workers: int
) -> Iterator[Result]:
    """In order. With no workers, each is made when it is asked for."""
    if not workers:
        yield from map(job, numbers)
        return
    loader = DataLoader(
        _Jobs(job), None, sampler=numbers, num_workers=workers, multiprocessing_context="fork"
    )
    for result in loader:
        if isinstance(result, CleanplateError):
            raise result
        yield result

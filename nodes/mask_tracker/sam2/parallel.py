"""Spreads the network's work over the host's threads.

torch's own threads would change a result's last bits with their number, and they spin while they
wait, which is several times slower on a busy machine.
"""

from collections.abc import Callable, Sequence
from threading import Lock, Thread

import torch

from cleanplate.kernels.threads import share

_setting_threads = Lock()


def spread[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    results: dict[int, R] = {}

    def run(index: int) -> None:
        keep_this_thread_serial()
        results[index] = work(items[index])

    share(run, range(len(items)))
    return [results[index] for index in range(len(items))]


def keep_this_thread_serial() -> None:
    """Setting a thread's count also sets what new threads start with, so that is put back."""
    with _setting_threads:
        if (default := torch.get_num_threads()) != 1:
            torch.set_num_threads(1)
            restorer = Thread(target=torch.set_num_threads, args=[default])
            restorer.start()
            restorer.join()

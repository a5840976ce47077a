"""Spreads the network's work over the host's threads.

torch's own threads would change a result's last bits with their number, and they spin while they
wait, which is several times slower on a busy machine.
"""

from collections.abc import Callable, Sequence

from cleanplate.engine.inference.torch_cpu import keep_this_thread_serial
from cleanplate.kernels.threads import share


def in_parallel[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    def serially(item: T) -> R:
        keep_this_thread_serial()
        return work(item)

    return share(serially, items)

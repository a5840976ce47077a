"""Stops a render cleanly when a farm or the system asks."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event


@contextmanager
def cancelled_by_sigterm() -> Iterator[Event]:
    cancel = Event()
    before = signal.signal(signal.SIGTERM, lambda number, stack: cancel.set())
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGTERM, before)

"""Runs a network on the CPU."""

from collections.abc import Sequence
from threading import Lock, Thread

import torch

from cleanplate.engine.inference.model import Model
from cleanplate.engine.media.depth import Floats

_setting_threads = Lock()


def run_on_cpu(model: Model, inputs: Sequence[Floats]) -> Floats:
    """torch is held to one thread and a batch of one, since its last bits change with either.

    The host's threads run frames and tiles side by side instead.
    """
    keep_this_thread_serial()
    reduced = model.allows_bfloat16 and has_bfloat16()
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=reduced):
        result = model(*(torch.from_numpy(planes)[None] for planes in inputs))
    return result[0].numpy()


def has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than float32."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def keep_this_thread_serial() -> None:
    """torch keeps a count for each thread, but setting one also sets what new threads start with.

    That default belongs to whoever embeds us, so a throwaway thread puts it back.
    """
    with _setting_threads:
        if (default := torch.get_num_threads()) != 1:
            torch.set_num_threads(1)
            restorer = Thread(target=torch.set_num_threads, args=[default])
            restorer.start()
            restorer.join()

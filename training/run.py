"""One training run, from a request to a weights file."""

import logging
import os
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path
from threading import Event

import cv2
import numpy as np
import torch
from torch import nn

from cleanplate.api import Cancelled, CleanplateError, GraphError, Progress, write_file
from cleanplate.networks import catalogue, weights
from cleanplate.training import checkpoint, processes
from cleanplate.training.courses.choice import course_for
from cleanplate.training.loop import Budget, Trainer
from cleanplate.training.reading import read_folder, read_shot
from cleanplate.training.request import ADAPTING_MINUTES, STEPS, Request
from cleanplate.training.validation import validate
from cleanplate.training.workers import stop_thread_pools

SECONDS_BETWEEN_CHECKPOINTS = 60
VALIDATION_BATCHES = 8

log = logging.getLogger("cleanplate")


def train(
    request: Request,
    progress: Callable[[Progress], None] = lambda _: None,
    cancellable: Callable[[], AbstractContextManager[Event | None]] = nullcontext,
) -> None:
    """Takes up the checkpoint beside the output, if there is one.

    `cancellable` is entered once there are steps to lose. Its event saves them and stops the run.
    """
    device = _device(request.device)
    if request.threads:
        torch.set_num_threads(request.threads)
        cv2.setNumThreads(request.threads)
    if request.workers:
        stop_thread_pools()
    torch.manual_seed(request.seed)
    network, preset = _network(request)
    for_motion = not request.model.startswith("upscale")
    if request.shot:
        library = read_shot(
            request.shot, request.masks, request.colour_space, for_motion, request.mask_channel
        )
    else:
        library = read_folder(request.data or Path(), for_motion)
    identity = {
        "model": request.model,
        "preset": preset,
        "seed": request.seed,
        "data": library.fingerprint,
        "starting weights": request.origin and f"{zlib.crc32(request.origin.read_bytes()):08x}",
    }
    request.folder.mkdir(parents=True, exist_ok=True)
    course = course_for(request, network, library)
    if request.shot:
        course.rate /= 4
    course.batch_size = request.batch or course.batch_size
    trainer = Trainer(course, preset, device, request.seed)
    saved = request.folder / "checkpoint.safetensors"
    if saved.exists():
        checkpoint.restore(trainer, identity, saved)
        log.info("resuming %s at step %d", saved, trainer.tally.step)
    if request.workers:
        for done in course.prepare(request.workers):
            progress(done)
    with processes.joined(device), cancellable() as cancel:
        report = _Report(request, preset, trainer, lambda: checkpoint.dump(trainer, identity))
        _run(trainer, _budget(request), report, progress, cancel)


def _run(
    trainer: Trainer,
    budget: Budget,
    report: _Report,
    progress: Callable[[Progress], None],
    cancel: Event | None,
) -> None:
    steps = trainer.run(budget, report.request.workers, cancel)
    if processes.rank():
        for _ in steps:
            pass
        return
    report.validate("start", [])
    progress(Progress("training, %", 0, 100))
    losses: list[float] = []
    current, reported, percent = None, time.monotonic(), 0
    for stage, loss in steps:
        overdue = time.monotonic() - reported > SECONDS_BETWEEN_CHECKPOINTS
        if current and (overdue or stage != current):
            report.save(current.name, losses)
            losses, reported = [], time.monotonic()
        current = stage
        losses.append(loss)
        if (now := min(int(100 * budget.spent(trainer.tally)), 100)) > percent:
            percent = now
            progress(Progress("training, %", percent, 100))
    if current:
        report.save(current.name, losses)
    if budget.spent(trainer.tally) < 1:
        raise Cancelled(f"stopped at step {trainer.tally.step}; run it again to resume")
    report.finish()


class _Report:
    """Everything that a run writes. Only the first process writes."""

    def __init__(
        self, request: Request, preset: str, trainer: Trainer, dump: Callable[[], bytes]
    ) -> None:
        self.request, self.preset, self.trainer, self.dump = request, preset, trainer, dump
        self.batches = [trainer.validation_batch(index) for index in range(VALIDATION_BATCHES)]

    def validate(self, stage: str, losses: list[float]) -> None:
        step = self.trainer.tally.step
        score, picture = validate(self.trainer.course, self.batches)
        write_file(self.request.folder / f"validation-{step:06d}.png", picture)
        part = len(losses) // 4 + 1
        loss = (
            f"loss {np.mean(losses[:part]):.4g} to {np.mean(losses[-part:]):.4g}, "
            if losses
            else ""
        )
        log.info("step %d (%s): %svalidation %.2f dB", step, stage, loss, score)

    def save(self, stage: str, losses: list[float]) -> None:
        write_file(self.request.folder / "checkpoint.safetensors", self.dump())
        write_file(self.request.folder / "latest.safetensors", self._weights())
        self.validate(stage, losses)

    def finish(self) -> None:
        write_file(self.request.output, self._weights())
        log.info("wrote %s", self.request.output)

    def _weights(self) -> bytes:
        network, tally = self.trainer.course.network, self.trainer.tally
        return weights.serialise(network, self.request.model, self.preset, asdict(tally))


def _network(request: Request) -> tuple[nn.Module, str]:
    """Weights to start from bring their own preset."""
    if request.origin is None:
        return catalogue.build(request.model, request.preset), request.preset
    try:
        network = weights.load(request.origin, request.model)
        preset = str(weights.describe(request.origin)["preset"])
    except weights.WeightsError as error:
        raise CleanplateError(str(error)) from error
    if request.preset == "paper" != preset:
        raise GraphError(f"train: --preset is paper, but {request.origin} holds {preset} weights")
    return network.train(), preset


def _budget(request: Request) -> Budget:
    if request.shot and not request.steps:
        return Budget(minutes=request.minutes or ADAPTING_MINUTES)
    return Budget(request.steps or STEPS[request.model], request.minutes)


def _device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise CleanplateError("--device cuda: this torch finds no CUDA device")
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    torch.cuda.set_device(device)
    log.info("training on %s", torch.cuda.get_device_name(device))
    return device

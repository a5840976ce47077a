"""Scores a network on fixed examples, and draws them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from cleanplate.training.course import Batch, Course

ROWS = 8


@torch.no_grad()
def validate(course: Course, batches: Sequence[Batch]) -> tuple[float, bytes]:
    """The mean PSNR of the examples, and a PNG whose columns are input, result and truth."""
    scores = []
    rows: list[torch.Tensor] = []
    for batch in batches:
        answer = course.answer(batch)
        error = (answer.result - answer.truth).square().mean(1, keepdim=True)
        weight = torch.ones_like(error) if answer.scored is None else answer.scored
        for squares, counted in zip(error, weight, strict=True):
            if counted.any():
                scores.append(-10 * math.log10((squares * counted).sum() / counted.sum() + 1e-5))
        rows += torch.cat([answer.given, answer.result, answer.truth], 3).unbind()
    rows = [row for row in rows if row.shape == rows[0].shape][:ROWS]
    sheet = (255 * torch.cat(rows, 1).clamp(0, 1)).byte().flip(0).permute(1, 2, 0).cpu().numpy()
    return float(np.mean(scores or [0])), cv2.imencode(".png", sheet)[1].tobytes()

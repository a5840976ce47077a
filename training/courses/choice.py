"""The course that a request calls for."""

from typing import Any

from cleanplate.training.course import Course
from cleanplate.training.courses.inpaint import InpaintCourse, inpainting
from cleanplate.training.courses.mesh import MeshCourse
from cleanplate.training.courses.polish import PolishCourse, polishing
from cleanplate.training.courses.upscale import UpscaleCourse
from cleanplate.training.library import Library
from cleanplate.training.rehearsal import Rehearsals
from cleanplate.training.request import Request


def course_for(request: Request, network: Any, library: Library) -> Course:
    adapting, trained = request.shot is not None, request.origin is not None
    if request.model == "mesh":
        return MeshCourse(network, library, request.seed)
    if request.model.startswith("upscale"):
        return UpscaleCourse(network, library, adapting, trained)
    folder = request.folder / f"{request.model}-{library.fingerprint}-{request.seed}"
    if request.model == "polish":
        rehearsals = Rehearsals(library, polishing, folder, request.seed, every=4)
        return PolishCourse(network, rehearsals, request.shots, adapting, trained)
    rehearsals = Rehearsals(library, inpainting, folder, request.seed, every=2)
    return InpaintCourse(network, rehearsals, request.shots, adapting, trained)

"""Builds an engine from ONNX. With TensorRT for RTX, that needs no GPU."""

from collections.abc import Sequence
from dataclasses import dataclass

from cleanplate.engine.inference.model import Shape
from cleanplate.engine.inference.tensorrt.library import Library

_SMALLEST_LIMIT = 256


@dataclass(frozen=True)
class Profile:
    """The sizes that one engine takes."""

    leading: tuple[Shape, ...]
    """Each input's axes before y and x."""
    multiple: int
    limit: int
    """The greatest height and width."""

    @classmethod
    def holding(cls, shapes: Sequence[Shape], multiple: int) -> Profile:
        """Depends on the shapes alone, so a frame meets the same engine in every render."""
        limit = max(_SMALLEST_LIMIT, 1 << (max(shapes[0][-2:]) - 1).bit_length())
        return cls(tuple(shape[:-2] for shape in shapes), multiple, limit + -limit % multiple)

    def shapes(self, index: int) -> list[Shape]:
        """An input's least shape, the one to optimise for, and its greatest."""
        usual = max(self.limit * 3 // 4 // self.multiple, 1) * self.multiple
        return [(1, *self.leading[index], n, n) for n in (self.multiple, usual, self.limit)]


def build(library: Library, onnx: bytes, profile: Profile, gpu_capability: int) -> bytes:
    """Classic TensorRT builds for the current GPU, whatever `gpu_capability` says."""
    trt, require = library.trt, library.require
    builder = trt.Builder(library.logger)
    # Version 10 needs the flag. Later ones ignore it.
    typed = 1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
    network = require(builder.create_network(typed), "start a network")
    parser = trt.OnnxParser(network, library.logger)
    require(parser.parse(onnx), "read the network")

    config, sizes = builder.create_builder_config(), builder.create_optimization_profile()
    for index in range(network.num_inputs):
        sizes.set_shape(network.get_input(index).name, *profile.shapes(index))
    require(config.add_optimization_profile(sizes) >= 0, "take the network's sizes")
    config.clear_flag(trt.BuilderFlag.TF32)
    # With one stream, memory that is freed after a call can be used again at once.
    config.max_aux_streams = 0
    if not library.rtx:
        # Higher levels choose kernels by timing them, so two builds would differ in their results.
        config.builder_optimization_level = 0
    elif (target := library.target(gpu_capability)) is not None:
        config.num_compute_capabilities = 1
        require(config.set_compute_capability(target, 0), "target this GPU")
    return bytes(require(builder.build_serialized_network(network, config), "build an engine"))

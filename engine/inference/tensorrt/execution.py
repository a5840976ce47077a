"""Runs engines on CuPy's arrays, memory pool and stream."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from cleanplate.engine.cache.digest import digest
from cleanplate.engine.inference.model import Model, Shape, gpu_precision
from cleanplate.engine.inference.runtimes import capability
from cleanplate.engine.inference.tensorrt.building import Profile, build
from cleanplate.engine.inference.tensorrt.cache import EngineCache, engine_key
from cleanplate.engine.inference.tensorrt.export import OUTPUT, export, input_name
from cleanplate.engine.inference.tensorrt.library import Library, library
from cleanplate.engine.media.depth import Floats

if TYPE_CHECKING:
    from cleanplate.kernels.targets.gpu import Gpu

log = logging.getLogger("cleanplate")


class Engine:
    """A loaded engine. It keeps no memory for features: each call borrows that from the pool."""

    def __init__(self, library: Library, plan: bytes, cache: EngineCache, key: str) -> None:
        trt, require = library.trt, library.require
        self._require = require
        self._runtime = trt.Runtime(library.logger)
        self._engine = require(self._runtime.deserialize_cuda_engine(plan), "load its engine")
        borrowed = trt.ExecutionContextAllocationStrategy.USER_MANAGED
        if not library.rtx:
            self._context = require(self._engine.create_execution_context(borrowed), "start")
            return
        # TensorRT for RTX compiles an engine's kernels only now, for the GPU at hand.
        self._config = require(self._engine.create_runtime_config(), "start")
        self._config.set_execution_context_allocation_strategy(borrowed)
        # By default it swaps in other kernels whenever they are ready, so results would vary.
        strategies = trt.DynamicShapesKernelSpecializationStrategy
        self._config.dynamic_shapes_kernel_specialization_strategy = strategies.NONE
        self._kernels = require(self._config.create_runtime_cache(), "start")
        stored = cache.read(key := digest(key, "kernels"))
        reused = stored is not None and self._kernels.deserialize(stored)
        require(self._config.set_runtime_cache(self._kernels), "start")
        self._context = require(self._engine.create_execution_context(self._config), "start")
        if not reused:
            cache.write(key, bytes(require(self._kernels.serialize(), "keep its kernels")))

    def run(self, gpu: Gpu, inputs: Sequence[Any]) -> Any:
        context, require = self._context, self._require
        for index, planes in enumerate(inputs):
            name = input_name(index)
            require(context.set_input_shape(name, (1, *planes.shape)), f"take {planes.shape}")
            require(context.set_tensor_address(name, planes.data.ptr), "take an input")
        result = gpu.empty(tuple(context.get_tensor_shape(OUTPUT))[1:], np.float32)
        require(context.set_tensor_address(OUTPUT, result.data.ptr), "take the output")
        features = gpu.empty((max(context.update_device_memory_size_for_shapes(), 1),), np.uint8)
        context.set_device_memory(features.data.ptr, features.nbytes)
        require(context.execute_async_v3(gpu.stream.ptr), "run the network")
        return result


@dataclass
class _Exported:
    onnx: bytes
    engines: dict[Profile, Engine] = field(default_factory=dict)


class TensorRT:
    def __init__(self, gpu: Gpu, cache_folder: Path | None) -> None:
        self._gpu, self._capability = gpu, capability(gpu.index)
        self._library, self._cache = library(), EngineCache(cache_folder)
        self._models: WeakKeyDictionary[Model, dict[tuple[Shape, ...], _Exported]]
        self._models = WeakKeyDictionary()

    def run(self, model: Model, inputs: Sequence[Floats]) -> Floats:
        shapes = [planes.shape for planes in inputs]
        profile = Profile.holding(shapes, model.size_multiple)
        exports = self._models.setdefault(model, {})
        if not (exported := exports.get(profile.leading)):
            precision = gpu_precision(model, self._capability)
            exported = exports[profile.leading] = _Exported(export(model, shapes, precision))
        if profile not in exported.engines:
            exported.engines[profile] = self._load(exported.onnx, profile)
        # CuPy's allocations are aligned as TensorRT needs, but a view into one may not be.
        aligned = [x.copy() if x.data.ptr % 256 else x for x in inputs]  # type: ignore[attr-defined]
        result: Floats = exported.engines[profile].run(self._gpu, aligned)
        return result

    def _load(self, onnx: bytes, profile: Profile) -> Engine:
        def built() -> bytes:
            log.info("building a TensorRT engine for up to %d pixels a side", profile.limit)
            return build(self._library, onnx, profile, self._capability)

        key = engine_key(onnx, profile, self._library.label, self._gpu.model)
        return Engine(self._library, self._cache.get(key, built), self._cache, key)

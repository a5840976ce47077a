"""`kernels.lanes` as vector instructions, which numba would not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cleanplate.kernels import lanes

_TUPLE = types.UniTuple(types.float32, 4)  # type: ignore[no-untyped-call]
_VECTOR = ir.VectorType(ir.FloatType(), 4)
_LANES = [ir.IntType(32)(lane) for lane in range(4)]


def _packed(builder: Any, values: list[Any]) -> Any:
    vector = _VECTOR(ir.Undefined)
    for lane, value in zip(_LANES, values, strict=True):
        vector = builder.insert_element(vector, value, lane)
    return vector


def _vector(builder: Any, four: Any) -> Any:
    return _packed(builder, [builder.extract_value(four, lane) for lane in range(4)])


def _tuple(context: Any, builder: Any, vector: Any) -> Any:
    return context.make_tuple(builder, _TUPLE, [builder.extract_element(vector, n) for n in _LANES])


@intrinsic
def _lanes_at(_: Any, flat: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = builder.gep(context.make_array(flat)(context, builder, values[0]).data, values[1:])
        address = builder.bitcast(first, _VECTOR.as_pointer())
        return _tuple(context, builder, builder.load(address, align=4))

    return (
        (_TUPLE(flat, start), emit) if (flat.dtype, flat.layout) == (types.float32, "C") else None
    )


@intrinsic
def _plus_scaled(_: Any, a: Any, b: Any, scale: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        scales, flags = _packed(builder, [values[2]] * 4), ["contract"]
        product = builder.fmul(_vector(builder, values[1]), scales, flags=flags)
        total = builder.fadd(_vector(builder, values[0]), product, flags=flags)
        return _tuple(context, builder, total)

    return _TUPLE(_TUPLE, _TUPLE, types.float32), emit


@intrinsic
def _lesser(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first, second = (_vector(builder, value) for value in values)
        least = builder.select(builder.fcmp_ordered("<", first, second), first, second)
        return _tuple(context, builder, least)

    return _TUPLE(_TUPLE, _TUPLE), emit


VECTORISED: dict[object, Any] = {
    lanes.lanes_at: _lanes_at,
    lanes.plus_scaled: _plus_scaled,
    lanes.lesser: _lesser,
}

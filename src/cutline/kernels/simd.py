"""An explicit vector of eight float64 lanes, and a register tile made of such vectors.

LLVM splits a vector to fit the processor, so the same code serves AVX-512, AVX2 and NEON.
Offsets count elements from an array's first one, whatever its shape, and are not checked.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
TILE_ROWS = 8 if binding.get_host_cpu_features().get("avx512f") else 4
"""As many vectors as keep the arithmetic units busy and still fit in registers."""

_INT32, _BYTES = ir.IntType(32), ir.IntType(8).as_pointer()
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("float64x8")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector = _VectorType()
_tile = types.UniTuple(_vector, TILE_ROWS)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def _load(builder: Any, address: Any, element: Any) -> Any:
    stored = ir.VectorType(element, LANES)
    lanes = builder.load(builder.bitcast(address, stored.as_pointer()), align=4, typ=stored)
    return lanes if stored == _VECTOR else builder.fpext(lanes, _VECTOR)


def _store(builder: Any, address: Any, lanes: Any) -> None:
    builder.store(lanes, builder.bitcast(address, _VECTOR.as_pointer()), align=8)


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT32, LANES), None))


def _call(builder: Any, name: str, result: Any, operands: Any) -> Any:
    """Call one of LLVM's own functions."""
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", fnty=signature), operands)


def _multiply_add(builder: Any, name: str, operands: Any) -> Any:
    kind = operands[0].type
    return _call(builder, f"{name}.{'v8f64' if kind == _VECTOR else 'f64'}", kind, operands)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """Eight float32 or float64 elements, as float64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, *args)
        return _load(builder, address, context.get_data_type(array.dtype))

    return _vector(array, types.intp), emit


@intrinsic
def load_first(typing: Any, array: Any, offset: Any, count: Any) -> Any:
    """Like `load`, but lanes from `count` on are 0, and their memory is not touched."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        limit = _splat(builder, builder.sitofp(args[2], ir.DoubleType()))
        mask = builder.fcmp_ordered("<", ir.Constant(_VECTOR, list(range(LANES))), limit)
        address = builder.bitcast(_address(context, builder, array, *args[:2]), stored.as_pointer())
        operands = [address, _INT32(4), mask, ir.Constant(stored, None)]
        lanes = _call(builder, f"masked.load.v8f{array.dtype.bitwidth}.p0", stored, operands)
        return lanes if stored == _VECTOR else builder.fpext(lanes, _VECTOR)

    return _vector(array, types.intp, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _store(builder, _address(context, builder, array, args[0], args[1]), args[2])

    return types.void(array, types.intp, _vector), emit


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """One number in every lane."""
    return _vector(types.float64), lambda context, builder, _, args: _splat(builder, args[0])


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with a single rounding, for numbers or vectors."""
    return a(a, a, a), lambda context, builder, _, args: _multiply_add(builder, "fma", args)


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has one."""
    return a(a, a, a), lambda context, builder, _, args: _multiply_add(builder, "fmuladd", args)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _across_lanes(combine: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, width = args[0], LANES
        while width > 1:
            width //= 2
            halves = [list(range(start, start + width)) for start in (0, width)]
            masks = [ir.Constant(ir.VectorType(_INT32, width), half) for half in halves]
            lanes = combine(builder, *[builder.shuffle_vector(lanes, lanes, m) for m in masks])
        return builder.extract_element(lanes, _INT32(0))

    return emit


@intrinsic
def lane_sum(typing: Any, lanes: Any) -> Any:
    return types.float64(_vector), _across_lanes(ir.IRBuilder.fadd)


@intrinsic
def lane_max(typing: Any, lanes: Any) -> Any:
    return types.float64(_vector), _across_lanes(_larger)


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    return _vector(_vector, _vector), lambda context, builder, _, args: _larger(builder, *args)


@intrinsic
def bits_above(typing: Any, a: Any, b: Any) -> Any:
    """Bit k is set where lane k of a exceeds that of b."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_vector, _vector), emit


@intrinsic
def bits_disjoint(typing: Any, array: Any, offset: Any, mask: Any) -> Any:
    """Bit k is set where the int64 array[offset + k] has no bit in common with `mask`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), LANES)
        lanes = _load(builder, _address(context, builder, array, *args[:2]), ir.DoubleType())
        masks = _splat(builder, builder.bitcast(args[2], ir.DoubleType()))
        common = builder.and_(builder.bitcast(lanes, words), builder.bitcast(masks, words))
        disjoint = builder.icmp_unsigned("==", common, ir.Constant(words, None))
        return builder.zext(builder.bitcast(disjoint, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(array, types.intp, types.int64), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def where_positive(typing: Any, test: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        positive = builder.fcmp_ordered(">", args[0], ir.Constant(_VECTOR, None))
        return builder.select(positive, args[1], args[2])

    return _vector(_vector, _vector, _vector), emit


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start moving an element into cache. Harmless past the end of the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), _BYTES)
        for_reading, keep_close, is_data = _INT32(0), _INT32(3), _INT32(1)
        _call(builder, "prefetch.p0", ir.VoidType(), [address, for_reading, keep_close, is_data])

    return types.void(array, types.intp), emit


@intrinsic
def zero_tile(typing: Any) -> Any:
    return _tile(), lambda context, *_: context.get_constant_null(_tile)


@intrinsic
def add_outer(typing: Any, tile: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The tile with array[offset + k] * lanes added to its row k."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = _address(context, builder, array, args[1], args[2])
        rows = []
        for k in range(TILE_ROWS):
            row = builder.extract_value(args[0], k)
            factor = _splat(builder, builder.load(builder.gep(first, [_INT32(k)])))
            rows.append(_multiply_add(builder, "fmuladd", [factor, args[3], row]))
        return context.make_tuple(builder, _tile, rows)

    return _tile(_tile, array, types.intp, _vector), emit


def _define_operator(symbol: Any, instruction: str) -> None:
    @intrinsic
    def lanewise(typing: Any, a: Any, b: Any) -> Any:
        return _vector(a, b), lambda context, builder, _, args: getattr(builder, instruction)(*args)

    def implementation(a: Any, b: Any) -> Any:
        return lanewise(a, b)

    @overload(symbol, strict=False)
    def for_vectors(a: Any, b: Any) -> Any:
        return implementation if a == b == _vector else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

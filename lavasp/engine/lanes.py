"""Explicit vectors for numba kernels.

A `Lanes` value is an LLVM vector of fixed length. LLVM splits it into whatever registers the processor
has, so no instruction set is assumed. Operators work lane by lane; a scalar on the right is converted to
the lanes' type. Comparisons give masks for `where`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lavasp.network.fields import Array

Vector = Any  # a `Lanes` value inside a kernel

CACHE_LINE_BYTES = 64
# 32-bit lanes in one register of the processor that numba compiles for. It changes speed, never results.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER_LANES = 16 if "+avx512f" in _FEATURES else 8


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def aligned_zeros(n_rows: int, n_columns: int, dtype: Any) -> Array:
    """A zeroed matrix that starts on a cache line, since a load across two lines costs double."""
    raw = np.zeros(n_rows * n_columns * np.dtype(dtype).itemsize + CACHE_LINE_BYTES, np.uint8)
    return np.ndarray((n_rows, n_columns), dtype, raw, -raw.ctypes.data % CACHE_LINE_BYTES)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any, lanes: Lanes) -> Any:
    if isinstance(value_type, Lanes):
        return value
    undefined = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, value_type, lanes.dtype)
    first_lane = builder.insert_element(undefined, scalar, ir.IntType(32)(0))
    all_from_first = ir.Constant(ir.VectorType(ir.IntType(32), lanes.count), None)
    return builder.shuffle_vector(first_lane, undefined, all_from_first)


def _define(function: Any, emit: Callable[[Any, Any, Any, bool], Any], gives_mask: bool = False) -> None:
    """Teach numba `function(lanes, lanes or scalar)`."""

    @type_callable(function)
    def _(context: Any) -> Any:
        def result_type(left: Any, right: Any) -> Any:
            if isinstance(left, Lanes) and (right == left or isinstance(right, types.Number)):
                return Lanes(types.boolean, left.count) if gives_mask else left
            return None

        return result_type

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, right_type = signature.args
        right = _as_vector(context, builder, arguments[1], right_type, lanes)
        return emit(builder, arguments[0], right, lanes.is_float)

    lower_builtin(function, Lanes, Lanes)(lower)
    lower_builtin(function, Lanes, types.Number)(lower)


def _arithmetic(name: str) -> Callable[[Any, Any, Any, bool], Any]:
    return lambda builder, a, b, is_float: getattr(builder, "f" + name if is_float else name)(a, b)


def _comparison(symbol: str) -> Callable[[Any, Any, Any, bool], Any]:
    return lambda builder, a, b, is_float: (
        builder.fcmp_ordered(symbol, a, b) if is_float else builder.icmp_signed(symbol, a, b)
    )


def _choice(symbol: str) -> Callable[[Any, Any, Any, bool], Any]:
    return lambda builder, a, b, is_float: builder.select(_comparison(symbol)(builder, a, b, is_float), a, b)


def minimum(left: Vector, right: Any) -> Vector:
    """The smaller value in each lane. For kernels only."""


def maximum(left: Vector, right: Any) -> Vector:
    """The larger value in each lane. For kernels only."""


for _function, _name in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.lshift: "shl",
    operator.rshift: "ashr",
}.items():
    _define(_function, _arithmetic(_name))
for _function, _name in {operator.lt: "<", operator.gt: ">", operator.eq: "=="}.items():
    _define(_function, _comparison(_name), gives_mask=True)
_define(minimum, _choice("<"))
_define(maximum, _choice(">"))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    """The address of `lanes` at (array, row, column), the first three arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    row, column = (context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2))
    row_length = cgutils.unpack_tuple(builder, array.shape)[1]
    position = builder.add(builder.mul(row, row_length), column)
    if context.enable_boundscheck:  # only under NUMBA_BOUNDSCHECK
        for index in (position, builder.add(position, position.type(lanes.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [position]), context.get_value_type(lanes).as_pointer())


def _is_matrix(array: Any) -> bool:
    return isinstance(array, types.Array) and array.ndim == 2 and array.layout == "C"


def loader(count: int) -> Any:
    """The function `load(matrix, row, column)` that gives `count` lanes from that element on."""

    @intrinsic
    def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes = signature.return_type
            pointer = _pointer(context, builder, signature, arguments, lanes)
            return builder.load(pointer, align=1, typ=context.get_value_type(lanes))

        return (Lanes(matrix.dtype, count)(matrix, row, column), emit) if _is_matrix(matrix) else None

    return load


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _pointer(context, builder, signature, arguments, lanes), align=1)

    fits = _is_matrix(matrix) and matrix.dtype == lanes.dtype
    return (types.void(matrix, row, column, lanes), emit) if fits else None


@intrinsic
def filled(_: Any, like: Any, scalar: Any) -> Any:
    """Lanes of the same type as `like` that all hold `scalar`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[1], scalar, like)

    return like(like, scalar), emit


@intrinsic
def where(_: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    """One of the two choices may be a scalar."""
    lanes = if_set if isinstance(if_set, Lanes) else if_clear

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choices = (_as_vector(context, builder, arguments[i], signature.args[i], lanes) for i in (1, 2))
        return builder.select(arguments[0], *choices)

    return lanes(mask, if_set, if_clear), emit


@intrinsic
def bits_of(_: Any, mask: Any) -> Any:
    """A mask of 32 lanes as a uint32, lane 0 in the lowest bit."""
    return types.uint32(mask), lambda _, builder, __, arguments: builder.bitcast(arguments[0], ir.IntType(32))


@intrinsic
def mask_of(_: Any, bits: Any) -> Any:
    """The inverse of `bits_of`."""
    vector = ir.VectorType(ir.IntType(1), 32)
    signature = Lanes(types.boolean, 32)(types.uint32)
    return signature, lambda _, builder, __, arguments: builder.bitcast(arguments[0], vector)


@intrinsic
def keep_rolled(_: Any) -> Any:
    """Stop LLVM from unrolling the enclosing loop, which gives short loops more branches to mispredict."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.void(), emit


@intrinsic
def widen(_: Any, lanes: Any, like: Any) -> Any:
    """Integer lanes or a mask (as 0 and 1) in the type of `like`: an array, a scalar or lanes."""
    result = Lanes(getattr(like, "dtype", like), lanes.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if result == lanes:
            return arguments[0]
        signed = getattr(lanes.dtype, "signed", False)
        to_float, to_integer = (builder.sitofp, builder.sext) if signed else (builder.uitofp, builder.zext)
        return (to_float if result.is_float else to_integer)(arguments[0], context.get_value_type(result))

    return result(lanes, like), emit

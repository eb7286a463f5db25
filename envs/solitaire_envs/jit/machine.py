"""Operations that are one or two machine instructions, but that Numba cannot spell.

Each is a plain Python function that says what it means, followed by the code that replaces it when
compiled. Arrays must be contiguous, and offsets count bytes.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from solitaire_envs.jit.compiling import Array, Record
from solitaire_envs.jit.digests import source_digest

LANES = 32
CACHE_LINE = 64  # bytes
_WORD, _VECTOR = ir.IntType(64), ir.VectorType(ir.FloatType(), LANES)


def _replaces(function: Any, result: Any, *arguments: Any) -> Callable[[Any], None]:
    def register(generate: Any) -> None:
        function.machine_code = source_digest(generate.__module__) + source_digest(__name__)  # in its callers' keys

        def typer(*given: Any) -> Any:
            widened = [types.int64 if isinstance(kind, types.Integer) else kind for kind in given]
            return (result if isinstance(result, types.Type) else result(*given))(*widened)

        typer.pysig = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *arguments)(generate)

    return register


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return cgutils.pointer_add(builder, data, offset, _WORD.as_pointer())


def _on_stack(context: Any, builder: Any, record_type: Any) -> Any:
    with builder.goto_entry_block():
        words = builder.alloca(ir.ArrayType(_WORD, -(-record_type.size // 8)))
    return builder.bitcast(words, context.get_value_type(record_type))


def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit of a positive integer."""
    return (int(bits) & -int(bits)).bit_length() - 1


@_replaces(lowest_bit, types.int64, types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    return builder.cttz(args[0], cgutils.false_bit)


def highest_bit(bits: int) -> int:
    """The index of the highest set bit of a positive integer."""
    return int(bits).bit_length() - 1


@_replaces(highest_bit, types.int64, types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    return builder.sub(_WORD(63), builder.ctlz(args[0], cgutils.false_bit))


def count_bits(bits: int) -> int:
    """The number of set bits of a non-negative integer."""
    return int(bits).bit_count()


@_replaces(count_bits, types.int64, types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


def load_word(array: Array, offset: int) -> int:
    """Eight bytes of `array` as one integer."""
    return int(array.reshape(-1).view(np.uint8)[offset : offset + 8].view(np.int64)[0])


@_replaces(load_word, types.int64, types.Array, types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, call.args[0], args[0], args[1]), align=1)


def store_word(array: Array, offset: int, word: int) -> None:
    """Write an integer over eight bytes of `array`."""
    array.reshape(-1).view(np.uint8)[offset : offset + 8].view(np.int64)[0] = word


@_replaces(store_word, types.none, types.Array, types.int64, types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    builder.store(args[2], _address(context, builder, call.args[0], args[0], args[1]), align=1)
    return context.get_dummy_value()


def copy_bytes(target: Array, offset: int, source: Array) -> None:
    """Write all of `source` into `target`. Both hold one-byte items."""
    target.reshape(-1)[offset : offset + source.size] = source.reshape(-1)


@_replaces(copy_bytes, types.none, types.Array, types.int64, types.Array)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    source = context.make_array(call.args[2])(context, builder, args[2])
    target = _address(context, builder, call.args[0], args[0], args[1])
    cgutils.raw_memcpy(builder, target, source.data, source.nitems, 1)
    return context.get_dummy_value()


def move_bytes(array: Array, target: int, source: int, count: int) -> None:
    """Copy `count` one-byte items within an array. The two stretches may overlap."""
    array[target : target + count] = array[source : source + count].copy()


@_replaces(move_bytes, types.none, types.Array, types.int64, types.int64, types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    target, source = (_address(context, builder, call.args[0], args[0], offset) for offset in args[1:3])
    cgutils.raw_memmove(builder, target, source, args[3], 1)
    return context.get_dummy_value()


def copy_record(target: Record, source: Record) -> None:
    """Overwrite one record with another of the same type."""
    for field in source.dtype.names:
        target[field] = source[field]


@_replaces(copy_record, types.none, types.Record, types.Record)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    cgutils.raw_memcpy(builder, args[0], args[1], _WORD(call.args[0].size), 1)
    return context.get_dummy_value()


def scratch(dtype: np.dtype[Any]) -> Record:
    """A zeroed record on the stack. It must not outlive the calling function, or its turn of a loop."""
    return np.zeros(1, dtype)[0]


@_replaces(scratch, lambda dtype: dtype.dtype, types.DType)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    record = _on_stack(context, builder, call.return_type)
    cgutils.memset(builder, record, _WORD(call.return_type.size), 0)
    return record


def unwritten(dtype: np.dtype[Any]) -> Record:
    """`scratch` with arbitrary content, for a large record that is written before it is read."""
    return np.zeros(1, dtype)[0]


@_replaces(unwritten, lambda dtype: dtype.dtype, types.DType)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    return _on_stack(context, builder, call.return_type)


def copy_of(record: Record) -> Record:
    """A copy on the stack, which lives as long as a `scratch` record."""
    return np.array([record], record.dtype)[0]


@_replaces(copy_of, lambda record: record, types.Record)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    record = _on_stack(context, builder, call.return_type)
    cgutils.raw_memcpy(builder, record, args[0], _WORD(call.return_type.size), 1)
    return record


def clear(array: Array) -> None:
    """Fill an array with zeros."""
    array[...] = 0


@_replaces(clear, types.none, types.Array)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    array = context.make_array(call.args[0])(context, builder, args[0])
    cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)
    return context.get_dummy_value()


def prefetch(array: Array, offset: int) -> None:
    """Say that this byte will be written soon. It may lie past the array's end, because nothing is read or written."""


@_replaces(prefetch, types.none, types.Array, types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    address, flag = _address(context, builder, call.args[0], args[0], args[1]), ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    for_writing, into_every_cache, as_data = flag(1), flag(3), flag(1)
    hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], signature)
    builder.call(hint, [address, for_writing, into_every_cache, as_data])
    return context.get_dummy_value()


def _itemwise(operation: str) -> Callable[..., Any]:
    """One vector instruction over whole numbers. Numba would unroll a loop so short, and not vectorise it."""

    def generate(context: Any, builder: Any, call: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(call.args[1].dtype.bitwidth), call.args[1].nitems)
        addresses = (_address(context, builder, *array, _WORD(0)) for array in zip(call.args, args, strict=True))
        target, source = (builder.bitcast(address, vector.as_pointer()) for address in addresses)
        result = getattr(builder, operation)(builder.load(target, align=1), builder.load(source, align=1))
        builder.store(result, target, align=1)
        return context.get_dummy_value()

    return generate


def add_items(target: Array, source: Array) -> None:
    """Add an array in a record to the start of another array of the same type."""
    target[: len(source)] += source


def subtract_items(target: Array, source: Array) -> None:
    """Likewise, subtract it."""
    target[: len(source)] -= source


def unite_items(target: Array, source: Array) -> None:
    """Likewise, add each of its sets of bits."""
    target[: len(source)] |= source


for _function, _operation in (add_items, "add"), (subtract_items, "sub"), (unite_items, "or_"):
    _replaces(_function, types.none, types.Array, types.NestedArray)(_itemwise(_operation))


def _vectors(context: Any, builder: Any, call: Any, args: Any) -> list[Any]:
    """The addresses of the arguments that are arrays."""
    arrays = [pair for pair in zip(call.args, args, strict=True) if isinstance(pair[0], types.Array)]
    addresses = (_address(context, builder, *array, _WORD(0)) for array in arrays)
    return [builder.bitcast(address, _VECTOR.as_pointer()) for address in addresses]


def _lanes(indices: Sequence[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(indices))(list(indices))


def dot(first: Array, second: Array) -> np.float32:
    """The scalar product of two float32 arrays of length LANES."""
    return np.float32(first @ second)


@_replaces(dot, types.float32, types.Array, types.Array)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    terms = builder.fmul(*(builder.load(address, align=4) for address in _vectors(context, builder, call, args)))
    while (half := terms.type.count // 2) > 0:
        halves = (builder.shuffle_vector(terms, terms, _lanes(range(start, start + half))) for start in (0, half))
        terms = builder.fadd(*halves)
    return builder.extract_element(terms, _WORD(0))


def add_where_positive(target: Array, source: Array, gate: Array) -> None:
    """`target += source` wherever `gate > 0`, for float32 arrays of length LANES."""
    target += np.where(gate > 0, source, 0)


@_replaces(add_where_positive, types.none, types.Array, types.Array, types.Array)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    target, source, gate = _vectors(context, builder, call, args)
    zeros = _VECTOR([0.0] * LANES)
    passed = builder.select(
        builder.fcmp_ordered(">", builder.load(gate, align=4), zeros), builder.load(source, align=4), zeros
    )
    builder.store(builder.fadd(builder.load(target, align=4), passed), target, align=4)
    return context.get_dummy_value()


def add_scaled(target: Array, source: Array, scale: float) -> None:
    """`target += scale * source`, for float32 arrays of length LANES."""
    target += np.float32(scale) * source


@_replaces(add_scaled, types.none, types.Array, types.Array, types.Number)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    target, source = _vectors(context, builder, call, args)
    scale = context.cast(builder, args[2], call.args[2], types.float32)
    first_lane = builder.insert_element(_VECTOR(None), scale, _WORD(0))
    scales = builder.shuffle_vector(first_lane, first_lane, _lanes([0] * LANES))
    product = builder.fmul(builder.load(source, align=4), scales)
    builder.store(builder.fadd(builder.load(target, align=4), product), target, align=4)
    return context.get_dummy_value()

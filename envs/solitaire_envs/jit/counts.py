"""Short arrays of counts, each handled as one vector of the processor. That spares a loop and its branches.

`counts` is an int8 array in a record, of at most 64 values from 0 to 127. `items` is a set of its indices, as bits.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from solitaire_envs.jit.compiling import Array
from solitaire_envs.jit.machine import _address, _replaces

_BYTE, _SUM, _WORD = ir.IntType(8), ir.IntType(16), ir.IntType(64)
_COUNTS, _NUMBER = types.NestedArray, types.int64


def _among(counts: Array, items: int) -> Array:
    return np.int64(items) >> np.arange(len(counts)) & 1 == 1


class _Vectors:
    """Writes the instructions of one call, whose first argument is an array of counts."""

    def __init__(self, context: Any, builder: Any, call: Any, args: Any) -> None:
        self._context = context
        self._builder = builder
        self._arguments = list(zip(call.args, args, strict=True))
        self._length = call.args[0].nitems

    def of(self, item: Any) -> Any:
        return ir.VectorType(item, self._length)

    def address(self, argument: int) -> Any:
        address = _address(self._context, self._builder, *self._arguments[argument], _WORD(0))
        return self._builder.bitcast(address, self.of(_BYTE).as_pointer())

    def counts(self, argument: int) -> Any:
        return self._builder.load(self.address(argument), align=1)

    def widened(self, argument: int) -> Any:
        return self._builder.zext(self.counts(argument), self.of(_SUM))

    def repeated(self, number: Any) -> Any:
        first = self._builder.insert_element(self.of(_BYTE)(None), self._builder.trunc(number, _BYTE), _WORD(0))
        return self._builder.shuffle_vector(first, first, self.of(ir.IntType(32))(None))

    def only(self, values: Any, items: Any) -> Any:
        """With 0 for the others."""
        flags = self._builder.bitcast(self._builder.trunc(items, ir.IntType(self._length)), self.of(cgutils.bool_t))
        return self._builder.select(flags, values, values.type(None))

    def as_set(self, flags: Any) -> Any:
        return self._builder.zext(self._builder.bitcast(flags, ir.IntType(self._length)), _WORD)

    def total(self, widened: Any) -> Any:
        signature = ir.FunctionType(_SUM, [widened.type])
        add = cgutils.get_or_insert_function(
            self._builder.module, signature, f"llvm.vector.reduce.add.v{self._length}i16"
        )
        return self._builder.zext(self._builder.call(add, [widened]), _WORD)


def items_above(counts: Array, floor: int) -> Any:
    """The set of those that are higher than `floor`."""
    return np.bitwise_or.reduce((counts > floor).astype(np.int64) << np.arange(len(counts)))


@_replaces(items_above, _NUMBER, _COUNTS, _NUMBER)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    vectors = _Vectors(context, builder, call, args)
    return vectors.as_set(builder.icmp_signed(">", vectors.counts(0), vectors.repeated(args[1])))


def sum_over(counts: Array, items: int) -> int:
    return int(counts[_among(counts, items)].sum())


@_replaces(sum_over, _NUMBER, _COUNTS, _NUMBER)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    vectors = _Vectors(context, builder, call, args)
    return vectors.total(vectors.only(vectors.widened(0), args[1]))


def sum_of_products(counts: Array, others: Array, items: int) -> int:
    """It must stay below 2**16."""
    return int((counts.astype(np.int64) * others)[_among(counts, items)].sum())


@_replaces(sum_of_products, _NUMBER, _COUNTS, _COUNTS, _NUMBER)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    vectors = _Vectors(context, builder, call, args)
    return vectors.total(vectors.only(builder.mul(vectors.widened(0), vectors.widened(1)), args[2]))


def surplus(counts: Array, others: Array, items: int) -> int:
    """By how much they exceed the others, summed over those that do."""
    return int((counts - others).clip(0)[_among(counts, items)].sum())


@_replaces(surplus, _NUMBER, _COUNTS, _COUNTS, _NUMBER)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    vectors = _Vectors(context, builder, call, args)
    counts, others = vectors.widened(0), vectors.widened(1)
    lesser = builder.select(builder.icmp_unsigned("<", counts, others), counts, others)
    return vectors.total(vectors.only(builder.sub(counts, lesser), args[2]))


def add_to_each(counts: Array, items: int, amount: int) -> None:
    counts[_among(counts, items)] += amount


@_replaces(add_to_each, types.none, _COUNTS, _NUMBER, _NUMBER)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    vectors = _Vectors(context, builder, call, args)
    added = builder.add(vectors.counts(0), vectors.only(vectors.repeated(args[2]), args[1]))
    builder.store(added, vectors.address(0), align=1)
    return context.get_dummy_value()

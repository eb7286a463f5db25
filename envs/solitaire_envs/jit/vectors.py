"""Short vectors of int64 that stay in the processor's registers, such as a set of cards for each pile.

In Python a vector is a NumPy array. Compiled code has the same operators on it, each of which is a few instructions for
all the items together: `& | ~ * << >> == != > >= <=`. A comparison gives 0 or 1, and a whole number stands for a
vector of equal items. Numba itself would unroll a loop so short, and work item by item.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from solitaire_envs.jit.compiling import Array
from solitaire_envs.jit.machine import _replaces

Vector: TypeAlias = Any

_WORD = ir.IntType(64)
_WORD_BYTES = 8
_INSTRUCTIONS = {
    operator.and_: "and_",
    operator.or_: "or_",
    operator.mul: "mul",
    operator.lshift: "shl",
    operator.rshift: "ashr",
}
_COMPARISONS = {operator.eq: "==", operator.ne: "!=", operator.gt: ">", operator.ge: ">=", operator.le: "<="}


class _VectorType(types.Type):
    def __init__(self, length: int) -> None:
        self.length = length
        super().__init__(f"Vector{length}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(_WORD, kind.length))


def _shuffled(builder: Any, vector: Any, indices: list[int]) -> Any:
    """An index past the vector's end selects 0."""
    length = vector.type.count
    selection = ir.VectorType(ir.IntType(32), length)([min(index, length) for index in indices])
    return builder.shuffle_vector(vector, vector.type(None), selection)


def _operands(context: Any, builder: Any, call: Any, args: Any) -> list[Any]:
    """The arguments as vectors."""
    vectors = list(args)
    for index, kind in enumerate(call.args):
        if not isinstance(kind, _VectorType):
            number = context.cast(builder, args[index], kind, types.int64)
            first_item = builder.insert_element(context.get_constant_null(call.return_type), number, _WORD(0))
            vectors[index] = _shuffled(builder, first_item, [0] * call.return_type.length)
    return vectors


def _define_operator(function: Callable[[Any, Any], Any]) -> None:
    def typer(first: Any, second: Any) -> Any:
        return next((kind for kind in (first, second) if isinstance(kind, _VectorType)), None)

    def generate(context: Any, builder: Any, call: Any, args: Any) -> Any:
        first, second = _operands(context, builder, call, args)
        if function in _COMPARISONS:
            return builder.zext(builder.icmp_signed(_COMPARISONS[function], first, second), first.type)
        return getattr(builder, _INSTRUCTIONS[function])(first, second)

    type_callable(function)(lambda context: typer)
    for pair in (_VectorType, _VectorType), (_VectorType, types.Integer), (types.Integer, _VectorType):
        lower_builtin(function, *pair)(generate)


for _operator in (*_INSTRUCTIONS, *_COMPARISONS):
    _define_operator(_operator)


@type_callable(operator.invert)
def _(context: Any) -> Any:
    return lambda kind: kind if isinstance(kind, _VectorType) else None


@lower_builtin(operator.invert, _VectorType)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    return builder.not_(args[0])


def _intrinsic(builder: Any, name: str, result: Any, vector: Any) -> Any:
    signature = ir.FunctionType(result, [vector.type])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{vector.type.count}i64")
    return builder.call(function, [vector])


def vector_of(array: Array, like: Array) -> Vector:
    """The first items of an array, none of which is negative: as many as `like`, an array in a record, has."""
    return array[: len(like)].astype(np.int64)


@_replaces(vector_of, lambda array, like: _VectorType(like.nitems), types.Array, types.NestedArray)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    kind = call.args[0]
    stored = ir.VectorType(ir.IntType(kind.dtype.bitwidth), call.return_type.length)
    address = builder.bitcast(context.make_array(kind)(context, builder, args[0]).data, stored.as_pointer())
    items = builder.load(address, align=1)
    return items if stored.element == _WORD else builder.zext(items, ir.VectorType(_WORD, stored.count))


def bytes_of(word: int) -> Vector:
    """The eight bytes of an integer, lowest first."""
    return np.array([word], np.int64).view(np.uint8).astype(np.int64)


@_replaces(bytes_of, _VectorType(_WORD_BYTES), types.int64)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    items = builder.bitcast(args[0], ir.VectorType(ir.IntType(8), _WORD_BYTES))
    return builder.zext(items, ir.VectorType(_WORD, _WORD_BYTES))


def total(vector: Vector) -> int:
    """The sum of the items."""
    return int(vector.sum())


def least(vector: Vector) -> int:
    """The smallest item."""
    return int(vector.min())


def union(sets: Vector) -> int:
    """The bits that are set in any item."""
    return int(np.bitwise_or.reduce(sets))


def _reduction(name: str) -> Callable[..., Any]:
    return lambda context, builder, call, args: _intrinsic(builder, f"vector.reduce.{name}", _WORD, args[0])


for _function, _name in (total, "add"), (least, "smin"), (union, "or"):
    _replaces(_function, types.int64, _VectorType)(_reduction(_name))


def nonzero(vector: Vector) -> int:
    """The set of the indices whose item is not 0."""
    return sum(1 << int(index) for index in np.flatnonzero(vector))


@_replaces(nonzero, types.int64, _VectorType)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    flags = builder.icmp_signed("!=", args[0], args[0].type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(args[0].type.count)), _WORD)


def sizes(sets: Vector) -> Vector:
    """The number of set bits in each item."""
    return np.array([int(each).bit_count() for each in sets])


@_replaces(sizes, lambda sets: sets, _VectorType)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    return _intrinsic(builder, "ctpop", args[0].type, args[0])


def unions_onward(sets: Vector) -> Vector:
    """For each item, its union with all the later ones."""
    return np.bitwise_or.accumulate(sets[::-1])[::-1]


@_replaces(unions_onward, lambda sets: sets, _VectorType)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    (sets,) = args
    length = sets.type.count
    united = 1  # so many items, in each
    while united < length:
        sets = builder.or_(sets, _shuffled(builder, sets, [index + united for index in range(length)]))
        united *= 2
    return sets


def unions_of_others(sets: Vector) -> Vector:
    """For each item, the union of all but itself."""
    return np.array([union(np.delete(sets, index)) for index in range(len(sets))])


@_replaces(unions_of_others, lambda sets: sets, _VectorType)
def _(context: Any, builder: Any, call: Any, args: Any) -> Any:
    length = args[0].type.count

    def rotated(vector: Any, places: int) -> Any:
        return _shuffled(builder, vector, [(index + places) % length for index in range(length)])

    others = rotated(args[0], 1)
    united = 1
    while united < length - 1:
        more = min(united, length - 1 - united)
        others = builder.or_(others, rotated(others, more))
        united += more
    return others

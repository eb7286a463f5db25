"""A heap of int64 entries, smallest first. The caller keeps its size.

Each entry has four children, which halves the levels and keeps them in one cache line or two.
"""

from solitaire_envs.jit.compiling import Array, jitable

_CHILDREN = 4
_INDEX = (1 << 40) - 1  # masking with it shows the compiler that an index is not negative


@jitable
def push(heap: Array, size: int, entry: int) -> None:
    hole = size & _INDEX
    while hole:
        parent = ((hole - 1) & _INDEX) // _CHILDREN
        if heap[parent] <= entry:
            break
        heap[hole] = heap[parent]
        hole = parent
    heap[hole] = entry


@jitable
def _smaller_of_two(heap: Array, first: int, last: int) -> tuple[int, int]:
    """The entry at `first` or the next, and its index. No index goes past `last`."""
    left = min(first, last)
    right = min(first + 1, last)
    return min(heap[left], heap[right]), right if heap[right] < heap[left] else left


@jitable
def _replace_first(heap: Array, size: int, entry: int) -> int:
    first = heap[0]
    last = (size - 1) & _INDEX
    hole = 0
    while _CHILDREN * hole + 1 < size:
        children = (_CHILDREN * hole + 1) & _INDEX
        one, at_one = _smaller_of_two(heap, children, last)
        other, at_other = _smaller_of_two(heap, children + 2, last)
        if min(one, other) >= entry:
            break
        heap[hole] = min(one, other)
        hole = at_other if other < one else at_one
    heap[hole] = entry
    return first


@jitable
def pop(heap: Array, size: int) -> int:
    return _replace_first(heap, size - 1, heap[size - 1])


@jitable
def push_and_pop(heap: Array, size: int, entry: int) -> int:
    """Quicker than one after the other. The size stays as it is."""
    return _replace_first(heap, size, entry) if size and heap[0] < entry else entry

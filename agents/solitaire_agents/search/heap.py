"""A binary heap of int64 entries, smallest first. The caller keeps its size."""

from solitaire_envs.jit.compiling import Array, jitable


@jitable
def push(heap: Array, size: int, entry: int) -> None:
    while size and heap[(size - 1) >> 1] > entry:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = entry


@jitable
def _replace_first(heap: Array, size: int, entry: int) -> int:
    first = heap[0]
    hole = 0
    while 2 * hole + 1 < size:
        left = 2 * hole + 1
        child = left + (heap[min(left + 1, size - 1)] < heap[left])
        if heap[child] >= entry:
            break
        heap[hole] = heap[child]
        hole = child
    heap[hole] = entry
    return first


@jitable
def pop(heap: Array, size: int) -> int:
    return _replace_first(heap, size - 1, heap[size - 1])


@jitable
def push_and_pop(heap: Array, size: int, entry: int) -> int:
    """Quicker than one after the other. The size stays as it is."""
    return _replace_first(heap, size, entry) if size and heap[0] < entry else entry

from collections.abc import Callable

from ._arrays import Array, View

def multiply_tensors(
    types: dict[object, int],
    stream: Callable[[Array], int],
    allocate: Callable[[Array, int], tuple[Array, int]],
    dimensions: int,
    math: int,
    a: Array,
    b: Array,
    /,
    c: Array | None = None,
    beta: complex = 1,
    alpha: complex = 1,
    out: Array | None = None,
) -> Array | None: ...
def multiply(
    a: View,
    b: View,
    d: View,
    stream: int,
    allocate: Callable[[Array, int], tuple[Array, int]] | None,
    like: Array,
    extras: dict[str, object],
    /,
) -> None: ...
def packed_length(element_type: int, k: int, /) -> int: ...
def describe(array: Array, /) -> tuple[int, int, int, tuple[int, ...], tuple[int, ...]]: ...
def version() -> str: ...

from collections.abc import Callable

from ._arrays import Array, View

def multiply(
    a: View,
    b: View,
    d: View,
    stream: int,
    allocate: Callable[[Array, int], tuple[Array, int]] | None,
    like: Array,
    extras: dict[str, object] | None,
    /,
) -> None: ...
def packed_length(element_type: int, k: int, /) -> int: ...
def describe(array: Array, /) -> tuple[int, int, int, tuple[int, ...], tuple[int, ...]]: ...
def version() -> str: ...

"""Operands that are more than an array."""

from dataclasses import dataclass

from . import _core
from ._arrays import I4, TYPES, Array, View, kind_of


@dataclass(frozen=True)
class Scales:
    """A float32 factor for each block of a matrix.

    `block` is its rows and columns. A 0 stands for the matrix's size over that of `values`, so the
    array alone will do unless a last block is short.
    """

    values: Array
    block: tuple[int, int] = (0, 0)


def _transposed(view: View) -> View:
    address, code, (*batch, rows, cols), (*outer, down, across), conjugate = view
    return address, code, (*batch, cols, rows), (*outer, across, down), conjugate


def _in_nibbles(view: View, name: str) -> View:
    address, code, (*outer_shape, length), (*outer, step), _ = view
    if code not in (TYPES["int8"], TYPES["uint8"]) or (step != 1 and length > 1):
        raise ValueError(f"4-bit {name} must be bytes that are dense along their last dimension")
    return address, I4, (*outer_shape, 2 * length), (*(2 * stride for stride in outer), 1), False


def _dense(array: Array) -> Array:
    return array.reshape(-1).reshape(array.shape)


def _paired(integers: Array, name: str) -> Array:
    if integers.shape[-1] % 2 != 0:
        raise ValueError(
            f"4-bit {name} come in pairs, but there are {integers.shape[-1]} in a line"
        )
    if (
        kind_of(integers).view(integers)[1] != TYPES["int8"]
        or ((integers < -8) | (integers > 7)).any()
    ):
        raise ValueError(f"4-bit {name} must be int8 from -8 to 7")
    return _dense((integers[..., 0::2] & 15) | (integers[..., 1::2] << 4))


@dataclass(frozen=True)
class IntegerWeights:
    """A `b` of k x n whose elements are (integer - zero) * scale, rounded to a's type.

    `integers` is n x k, as a linear layer keeps it. `scales` is (k / group_size) x n, of a's type,
    and so is the shape of `zeros`, which have the integers' type. With 4 bits, both `integers` and
    `zeros` hold two signed numbers in each byte of their last dimension, the first in the low
    half. All may have leading dimensions, for a batch or for groups.
    """

    integers: Array
    scales: Array
    zeros: Array | None = None
    bits: int = 4
    group_size: int = 0

    def __post_init__(self) -> None:
        if self.bits not in (4, 8):
            raise ValueError(f"bits is {self.bits}, but must be 4 or 8")

    @classmethod
    def pack(
        cls,
        integers: Array,
        scales: Array,
        zeros: Array | None = None,
        *,
        bits: int = 4,
        group_size: int = 0,
    ) -> "IntegerWeights":
        """From `integers` of k x n and `zeros`, with one number in each byte."""
        lines = integers.swapaxes(-1, -2)
        if bits != 4:
            return cls(_dense(lines), scales, zeros, bits, group_size)
        return cls(
            _paired(lines, "integers"),
            scales,
            None if zeros is None else _paired(zeros, "zeros"),
            bits,
            group_size,
        )

    def describe(self, extras: dict[str, object]) -> View:
        """B's view. Adds its scales and zeros to a call's extras."""

        def view_of(array: Array, name: str) -> View:
            view = kind_of(array).view(array)
            return _in_nibbles(view, name) if self.bits == 4 else view

        extras["b_scales"] = (kind_of(self.scales).view(self.scales), self.group_size, 1)
        if self.zeros is not None:
            extras["b_zeros"] = view_of(self.zeros, "zeros")
        return _transposed(view_of(self.integers, "integers"))


def pack(b: Array) -> Array:
    """A copy of `b` in the layout that multiplies fastest: dense along k, with aligned columns."""
    kind = kind_of(b)
    _, code, (*batch, k, n), _, _ = kind.view(b)
    if not kind.is_mutable:
        raise TypeError("this kind of array has only one layout")
    lines = kind.empty(b, (*batch, n, _core.packed_length(code, k)), b.dtype)
    packed = lines[..., :k].swapaxes(-1, -2)
    packed[...] = b
    return packed

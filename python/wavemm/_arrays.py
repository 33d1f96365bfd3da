"""What wavemm needs of each kind of array. A framework is imported only once its array is met."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from . import _core

Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
#: An address, a wavemm_type, a shape, strides in elements, and whether it is conjugated.
View: TypeAlias = tuple[int, int, Shape, Shape, bool]

#: wavemm_type's values, by the names that all the frameworks use.
TYPES = {
    "float32": 1,
    "float64": 2,
    "float16": 3,
    "bfloat16": 4,
    "float8_e4m3fn": 5,
    "float8_e5m2": 6,
    "int8": 7,
    "uint8": 8,
    "int32": 10,
    "complex64": 11,
    "complex128": 12,
}
I4 = 9
#: The product of two of these is of the same type.
_OWN_RESULT = ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
_BY_DLPACK_CODE = {
    0: "int{}",
    1: "uint{}",
    2: "float{}",
    4: "bfloat{}",
    5: "complex{}",
    10: "float8_e4m3fn",
    12: "float8_e5m2",
}


def type_named(name: str) -> int:
    if name not in TYPES:
        raise TypeError(f"wavemm takes no {name} arrays; it takes {', '.join(TYPES)}")
    return TYPES[name]


class Arrays:
    """Any producer of DLPack. Subclasses know a framework's quicker ways, and how to allocate."""

    #: Whether a call must finish before it returns, since the framework's stream is unknown.
    waits = True
    is_mutable = True
    allocate: Callable[[Array, int], tuple[Array, int]] | None = None

    def view(self, array: Array) -> View:
        address, code, bits, shape, strides = _core.describe(array)
        name = _BY_DLPACK_CODE.get(code, f"DLPack code {code}").format(bits)
        return address, type_named(name), shape, strides, False

    def empty(self, like: Array, shape: Shape, dtype: object, zeroed: bool = False) -> Array:
        """`dtype` may be a name."""
        raise TypeError(f"wavemm cannot make a {type(like).__name__}; pass one as out")

    def stream(self, array: Array) -> int:
        return 0

    def plain_product(self, a: Array, b: Array) -> Array | None:
        """a @ b by a shorter way than matmul's, if there is one."""
        return None

    def records_gradients(self, *arrays: Array) -> bool:
        return False

    def note_written(self, array: Array) -> None:
        pass


class NumpyArrays(Arrays):
    waits = False

    def __init__(self, module: Any) -> None:
        self.module = module
        self._types: dict[object, int] = {}

    def address(self, array: Array) -> int:
        return int(array.__array_interface__["data"][0])

    def view(self, array: Array) -> View:
        dtype, size = array.dtype, array.itemsize
        if dtype not in self._types:
            self._types[dtype] = type_named(dtype.name if dtype.isnative else dtype.str)
        strides = tuple([stride // size for stride in array.strides])
        if any(stride % size for stride in array.strides):
            raise ValueError(f"strides {array.strides} are not whole elements of {dtype}")
        return self.address(array), self._types[dtype], array.shape, strides, False

    def empty(self, like: Array, shape: Shape, dtype: object, zeroed: bool = False) -> Array:
        return (self.module.zeros if zeroed else self.module.empty)(shape, dtype)


class CupyArrays(NumpyArrays):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.allocate = self._allocate

    def _allocate(self, like: Array, size: int) -> tuple[Array, int]:
        scratch = self.empty(like, (size,), "uint8")
        return scratch, self.address(scratch)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def empty(self, like: Array, shape: Shape, dtype: object, zeroed: bool = False) -> Array:
        with like.device:
            return super().empty(like, shape, dtype, zeroed)

    def stream(self, array: Array) -> int:
        return int(self.module.cuda.get_current_stream(array.device.id).ptr)


class JaxArrays(Arrays):
    is_mutable = False

    def __init__(self, module: Any) -> None:
        self.module = module

    def view(self, array: Array) -> View:
        if isinstance(array, self.module.core.Tracer):
            raise TypeError("wavemm takes JAX's arrays, but not inside jit, grad or vmap")
        return super().view(array.block_until_ready())

    def empty(self, like: Array, shape: Shape, dtype: object, zeroed: bool = False) -> Array:
        return self.module.numpy.zeros(shape, dtype, device=like.device)


class TorchArrays(Arrays):
    waits = False

    def __init__(self, module: Any) -> None:
        self.module = module
        self.allocate = self._allocate
        self._types = {getattr(module, name): code for name, code in TYPES.items()}
        floats = {getattr(module, name): TYPES[name] for name in _OWN_RESULT}
        self.product = partial(_core.multiply_tensors, floats, self.stream, self._allocate)

    def _allocate(self, like: Array, size: int) -> tuple[Array, int]:
        scratch = like.new_empty(size, dtype=self.module.uint8)
        return scratch, scratch.data_ptr()

    def view(self, array: Array) -> View:
        code = self._types.get(array.dtype) or type_named(str(array.dtype))
        if array.is_neg():
            raise ValueError("a tensor's sign is held back; call resolve_neg() on it")
        return array.data_ptr(), code, array.shape, array.stride(), code > 10 and array.is_conj()

    def empty(self, like: Array, shape: Shape, dtype: object, zeroed: bool = False) -> Array:
        if isinstance(dtype, str):
            dtype = getattr(self.module, dtype)
        return (like.new_zeros if zeroed else like.new_empty)(shape, dtype=dtype)

    def stream(self, array: Array) -> int:
        if array.is_cuda:
            # The public way makes an object, which takes as long as the rest of a call.
            return int(self.module._C._cuda_getCurrentRawStream(array.get_device()))
        if not array.is_cpu:
            raise TypeError(f"wavemm takes tensors on cpu and cuda, not on {array.device}")
        return 0

    def plain_product(self, a: Array, b: Array) -> Array | None:
        if not isinstance(b, self.module.Tensor) or self.records_gradients(a, b):
            return None
        return self.product(2, 0, a, b)

    def records_gradients(self, *arrays: Array) -> bool:
        for array in arrays:
            if getattr(array, "requires_grad", False):
                return bool(self.module.is_grad_enabled())
        return False

    def note_written(self, array: Array) -> None:
        self.module.autograd.graph.increment_version(array)


_FRAMEWORKS: tuple[tuple[str, str, Callable[[Any], Arrays]], ...] = (
    ("torch", "Tensor", TorchArrays),
    ("numpy", "ndarray", NumpyArrays),
    ("cupy", "ndarray", CupyArrays),
    ("jax", "Array", JaxArrays),
)
_by_class: dict[type, Arrays] = {}
_by_framework: dict[str, Arrays] = {}


def _look_up(array: Array) -> Arrays:
    for name, array_class, make in _FRAMEWORKS:
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], array_class)):
            return _by_framework.setdefault(name, make(sys.modules[name]))
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"wavemm takes arrays and tensors, not a {type(array).__name__}")
    return _by_framework.setdefault("", Arrays())


def kind_of(array: Array) -> Arrays:
    return _by_class.get(type(array)) or _by_class.setdefault(type(array), _look_up(array))


def with_axis(view: View, position: int) -> View:
    """With a new dimension of size 1."""
    address, code, shape, strides, conjugate = view
    return (
        address,
        code,
        (*shape[:position], 1, *shape[position:]),
        (*strides[:position], 0, *strides[position:]),
        conjugate,
    )


def broadcast_matrix(view: View, rows: int, cols: int) -> View:
    """Repeats a single row or column."""
    while len(view[2]) < 2:
        view = with_axis(view, 0)
    address, code, (*batch, own_rows, own_cols), (*outer, down, across), conjugate = view
    shape = (*batch, rows if own_rows == 1 else own_rows, cols if own_cols == 1 else own_cols)
    strides = (*outer, 0 if own_rows == 1 else down, 0 if own_cols == 1 else across)
    return address, code, shape, strides, conjugate

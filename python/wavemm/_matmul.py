"""wavemm.matmul."""

from collections.abc import Callable, Mapping
from functools import wraps
from itertools import zip_longest
from typing import Literal, ParamSpec, TypeAlias

from . import _core
from ._arrays import I4, TYPES, Array, Arrays, Shape, View, broadcast_matrix, kind_of, with_axis
from ._operands import IntegerWeights, Scales

Activation: TypeAlias = Literal["relu", "gelu", "gelu_tanh", "silu"] | tuple[float, float]
Math: TypeAlias = Literal["default", "plain", "split", "tf32", "fast_sums"]
_Arguments = ParamSpec("_Arguments")

MATHS = {"default": 0, "plain": 1, "split": 2, "tf32": 3, "fast_sums": 4}
_ACTIVATIONS = {"relu": 1, "gelu": 2, "gelu_tanh": 3, "silu": 4}
_CLAMP, _ALONG_M, _ALONG_K = 5, 1, 2
_INTEGERS = (TYPES["int8"], TYPES["uint8"], I4)
_FP8 = (TYPES["float8_e4m3fn"], TYPES["float8_e5m2"])


def _choice(name: str, value: str, choices: Mapping[str, int]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")
    return choices[value]


def _result_shape(a: Shape, b: Shape, gated: bool) -> Shape:
    if a[-1] != b[-2]:
        raise ValueError(f"a has {a[-1]} columns, but b has {b[-2]} rows")
    if gated and b[-1] % 2 != 0:
        raise ValueError(f"a gated product has two halves, but b has {b[-1]} columns")
    matrix = (a[-2], b[-1] // 2 if gated else b[-1])
    if len(a) == len(b) == 2:
        return matrix
    batch = []
    for x, y in zip_longest(a[-3::-1], b[-3::-1], fillvalue=1):
        if x != y and 1 not in (x, y):
            raise ValueError(f"batches of {tuple(a[:-2])} and {tuple(b[:-2])} cannot be broadcast")
        batch.append(y if x == 1 else x)
    return (*reversed(batch), *matrix)


class _Call:
    """Turns arguments into views. A vector is a matrix here, and only there in the result."""

    __slots__ = ("a_is_vector", "b_is_vector", "extras", "kind")

    def __init__(
        self, kind: Arrays, extras: dict[str, object], a_is_vector: bool, b_is_vector: bool
    ) -> None:
        self.kind, self.extras = kind, extras
        self.a_is_vector, self.b_is_vector = a_is_vector, b_is_vector

    def as_result(self, view: View) -> View:
        if self.b_is_vector:
            view = with_axis(view, len(view[2]))
        return with_axis(view, max(len(view[2]) - 1, 0)) if self.a_is_vector else view

    def as_returned(self, shape: Shape) -> Shape:
        rows = () if self.a_is_vector else shape[-2:-1]
        return (*shape[:-2], *rows, *(() if self.b_is_vector else shape[-1:]))

    def view(self, name: str, array: Array) -> View:
        if kind_of(array) is not self.kind:
            raise TypeError(f"{name} is another kind of array ({type(array).__name__}) than a")
        return self.kind.view(array)

    def output(self, name: str, array: Array, shape: Shape) -> View:
        view = self.view(name, array)
        if not self.kind.is_mutable or not getattr(
            getattr(array, "flags", None), "writeable", True
        ):
            raise ValueError(f"{name} is read-only")
        if view[2] != shape:
            raise ValueError(f"{name} has the shape {tuple(view[2])}, but must have {shape}")
        self.kind.note_written(array)
        return view

    def number(self, name: str, view: View) -> int:
        if view[1] != TYPES["float32"] or any(size != 1 for size in view[2]):
            raise ValueError(f"{name} must be an array of one float32")
        return view[0]

    def add_bias(self, bias: Array, cols: int) -> None:
        view = self.view("bias", bias)
        view = broadcast_matrix(self.as_result(view) if self.b_is_vector else view, 1, 1)
        self.extras["bias"] = broadcast_matrix(view, 1, cols) if view[2][-2] == 1 else view

    def add_scales(self, name: str, scales: Array | Scales) -> None:
        if name in self.extras:
            raise ValueError("integer weights bring their own b_scales")
        values, block = (
            (scales.values, scales.block) if isinstance(scales, Scales) else (scales, (0, 0))
        )
        view = self.view(name, values)
        if len(view[2]) == 1 and name == "a_scales":
            view = with_axis(view, 1)
        self.extras[name] = (broadcast_matrix(view, 1, 1), *block)

    def add_groups(self, ends: Array, b: View, shape: Shape) -> Shape:
        address, code, sizes, strides, _ = self.view("group_ends", ends)
        if code != TYPES["int32"] or len(sizes) != 1 or (sizes[0] > 1 and strides[0] != 1):
            raise ValueError("group_ends must be a contiguous vector of int32")
        along = _ALONG_M if len(b[2]) > 2 else _ALONG_K
        self.extras["groups"] = (along, sizes[0], address)
        return shape[-2:] if along == _ALONG_M else (sizes[0], *shape[-2:])


def _usual_dtype(a: Array, a_type: int, is_scaled: bool) -> object:
    if a_type in _INTEGERS:
        return "float32" if is_scaled else "int32"
    return "bfloat16" if a_type in _FP8 else a.dtype


def _with_shortcut(general: Callable[_Arguments, Array]) -> Callable[_Arguments, Array]:
    """Most calls have no options, and looking at each takes as long as a small product."""

    @wraps(general)
    def either(*arrays: _Arguments.args, **options: _Arguments.kwargs) -> Array:
        if len(arrays) == 2 and not options:
            result = kind_of(arrays[0]).plain_product(*arrays)
            if result is not None:
                return result
        return general(*arrays, **options)

    return either


@_with_shortcut
def matmul(
    a: Array,
    b: Array | IntegerWeights,
    *,
    out: Array | None = None,
    dtype: object = None,
    alpha: complex = 1,
    beta: complex | None = None,
    c: Array | None = None,
    bias: Array | None = None,
    activation: Activation | None = None,
    gated: bool = False,
    before: Array | None = None,
    out_scale: Array | None = None,
    amax: Array | None = None,
    a_scales: Array | Scales | None = None,
    b_scales: Array | Scales | None = None,
    group_ends: Array | None = None,
    batch_invariant: bool = False,
    math: Math = "default",
    plan: str | None = None,
) -> Array:
    """Returns `out_scale * activation(alpha * a @ b + beta * c + bias)`, where a and b lie.

    Shapes and broadcasting are numpy.matmul's. Nothing is copied or converted.

    Args:
        out: Takes the result. It may be `c`, but may share memory with nothing else.
        dtype: The result's. By default a's, or bfloat16 for fp8, or int32 for unscaled integers.
        beta: 1 if `c` is given. With no `c`, it scales what `out` holds.
        bias: One row or one column of the result.
        activation: A name, or the least and greatest values to clamp to.
        gated: b has twice the result's columns, which is activation(left half) * right half.
        before: Takes the values before the activation.
        amax: One float32, which is raised to the largest magnitude before `out_scale`.
        a_scales, b_scales: Factors for the whole, each row of a or column of b, or each block.
        group_ends: int32. With a batch of b, where each matrix's rows of a end. With one b, where
            each of the result's matrices' part of the sums ends.
        batch_invariant: A row's bits do not depend on the other rows.
        math: Trades accuracy for speed, as wavemm_math does.
        plan: A plan's text, in place of the default.
    """
    kind = kind_of(a)
    if kind.records_gradients(a, b, bias, c, out):
        from .torch import _operators

        return _operators.differentiable_matmul(**locals())

    extras: dict[str, object] = {}
    a_view = kind.view(a)
    call = _Call(kind, extras, len(a_view[2]) == 1, False)
    b_view = b.describe(extras) if isinstance(b, IntegerWeights) else call.view("b", b)
    if not a_view[2] or not b_view[2]:
        raise ValueError("a and b must have at least one dimension")
    call.b_is_vector = len(b_view[2]) == 1
    has_vector = call.a_is_vector or call.b_is_vector
    if has_vector:
        a_view = with_axis(a_view, 0) if call.a_is_vector else a_view
        b_view = with_axis(b_view, 1) if call.b_is_vector else b_view

    shape = _result_shape(a_view[2], b_view[2], gated)
    if group_ends is not None:
        shape = call.add_groups(group_ends, b_view, shape)
    returned = call.as_returned(shape) if has_vector else shape
    if c is None and out is None and beta:
        raise ValueError("beta scales c or out, but neither is given")
    if out is None:
        if dtype is None:
            dtype = _usual_dtype(a, a_view[1], a_scales is not None or b_scales is not None)
        # Rows past the last group are not written.
        out = kind.empty(a, returned, dtype, group_ends is not None and len(shape) == 2)
        d_view = kind.view(out)
    elif dtype is not None:
        raise ValueError("out has its own dtype")
    else:
        d_view = call.output("out", out, returned)
    if has_vector:
        d_view = call.as_result(d_view)

    if alpha != 1:
        extras["alpha"] = complex(alpha)
    if c is not None or beta:
        c_view = d_view if c is None else call.as_result(call.view("c", c))
        extras["c"] = broadcast_matrix(c_view, *shape[-2:])
        extras["beta"] = complex(1 if beta is None else beta)
    if bias is not None:
        call.add_bias(bias, b_view[2][-1])
    if isinstance(activation, str):
        extras["activation"] = (_choice("activation", activation, _ACTIVATIONS), 0.0, 0.0)
    elif activation is not None:
        least, most = activation
        extras["activation"] = (_CLAMP, float(least), float(most))
    if gated:
        extras["gated"] = True
    if before is not None:
        extras["before"] = call.as_result(
            call.output("before", before, call.as_returned((*shape[:-1], b_view[2][-1])))
        )
    if out_scale is not None:
        extras["scale"] = call.number("out_scale", call.view("out_scale", out_scale))
    if amax is not None:
        extras["amax"] = call.number("amax", call.output("amax", amax, tuple(amax.shape)))
    if a_scales is not None:
        call.add_scales("a_scales", a_scales)
    if b_scales is not None:
        call.add_scales("b_scales", b_scales)
    if batch_invariant:
        extras["batch_invariant"] = True
    if math != "default":
        extras["math"] = _choice("math", math, MATHS)
    if plan is not None:
        extras["plan"] = str(plan)
    if kind.waits:
        extras["waits"] = True
    _core.multiply(a_view, b_view, d_view, kind.stream(out), kind.allocate, out, extras)
    return out

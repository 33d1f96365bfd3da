"""Operators that autograd, autocast and torch.compile know."""

import inspect
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional

from .._matmul import Activation, Math
from .._matmul import matmul as multiply

_ACTIVATIONS = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "silu": functional.silu,
}
_TAKE_TF32 = (torch.float32, torch.complex64)
_DEFAULTS = {name: it.default for name, it in inspect.signature(multiply).parameters.items()}

_library = torch.library.Library("wavemm", "DEF")
_library.define(
    "matmul(Tensor a, Tensor b, Tensor? bias, str? activation, bool gated, bool keeps) -> (Tensor, Tensor)"
)
_library.define("grouped_matmul(Tensor a, Tensor b, Tensor ends) -> Tensor")


def math_for(tensor: Tensor) -> Math:
    """As PyTorch's TF32 setting says."""
    takes_tf32 = tensor.dtype in _TAKE_TF32 and tensor.is_cuda
    return (
        "tf32" if takes_tf32 and torch.backends.cuda.matmul.fp32_precision == "tf32" else "default"
    )


def _outputs(
    a: Tensor, b: Tensor, bias: Tensor | None, activation: str | None, gated: bool, keeps: bool
) -> tuple[Tensor, Tensor]:
    """The result, and if the operator `keeps` them, the values before the activation."""
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    rows, cols = a.shape[-2], b.shape[-1]
    result = a.new_empty((*batch, rows, cols // 2 if gated else cols))
    return result, a.new_empty((*batch, rows, cols) if keeps else (0,))


def _matmul(
    a: Tensor, b: Tensor, bias: Tensor | None, activation: str | None, gated: bool, keeps: bool
) -> tuple[Tensor, Tensor]:
    result, before = _outputs(a, b, bias, activation, gated, keeps)
    with torch.no_grad():
        multiply(
            a,
            b,
            out=result,
            bias=bias,
            activation=cast(Activation | None, activation),
            gated=gated,
            before=before if keeps else None,
            math=math_for(a),
        )
    return result, before


def _activation_gradient(
    before: Tensor, gradient: Tensor, activation: str | None, gated: bool
) -> Tensor:
    left, right = before.chunk(2, -1) if gated else (before, None)
    of_left = gradient * right if gated else gradient
    if activation == "relu":
        of_left = torch.ops.aten.threshold_backward(of_left, left, 0)
    elif activation == "silu":
        sigmoid = left.sigmoid()
        of_left = of_left * sigmoid * (1 + left * (1 - sigmoid))
    elif activation is not None:
        of_left = torch.ops.aten.gelu_backward(
            of_left, left, approximate="none" if activation == "gelu" else "tanh"
        )
    if not gated:
        return of_left
    return torch.cat(
        (of_left, gradient * (_ACTIVATIONS[activation](left) if activation else left)), -1
    )


def _remember_matmul(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    a, b, bias, ctx.activation, ctx.gated, ctx.keeps = inputs
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(a, b, bias, output[1])


def _matmul_gradients(
    ctx: Any, of_result: Tensor | None, of_before: Tensor | None
) -> tuple[Tensor | None, ...]:
    a, b, bias, before = ctx.saved_tensors
    gradient = of_result
    if ctx.keeps:
        if of_result is not None:
            gradient = _activation_gradient(before, of_result, ctx.activation, ctx.gated)
        if of_before is not None:
            gradient = of_before if gradient is None else gradient + of_before
    of_a = of_b = of_bias = None
    if gradient is not None:
        if ctx.needs_input_grad[0]:
            of_a = matmul(gradient, b.mH).sum_to_size(a.shape)
        if ctx.needs_input_grad[1]:
            # With one b, the batch joins the sums. The gradient lies in memory as b does.
            x, y = (a.flatten(0, -2), gradient.flatten(0, -2)) if b.dim() == 2 else (a, gradient)
            of_b = matmul(y.mT, x.conj()).mT if b.stride(-2) == 1 else matmul(x.mH, y)
            of_b = of_b.sum_to_size(b.shape)
        if bias is not None and ctx.needs_input_grad[2]:
            of_bias = gradient.sum_to_size(bias.shape).to(bias.dtype)
    return of_a, of_b, of_bias, None, None, None


def _grouped_output(a: Tensor, b: Tensor, ends: Tensor) -> Tensor:
    matrix = (a.shape[0], b.shape[-1])
    return a.new_empty(matrix if b.dim() == 3 else (ends.shape[0], *matrix))


def _grouped_matmul(a: Tensor, b: Tensor, ends: Tensor) -> Tensor:
    with torch.no_grad():
        return multiply(a, b, group_ends=ends, math=math_for(a))


def _remember_inputs(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _grouped_gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    a, b, ends = ctx.saved_tensors
    of_a = of_b = None
    if ctx.needs_input_grad[0]:
        of_a = (
            grouped_matmul(gradient, b.mT, ends)
            if b.dim() == 3
            else grouped_matmul(b, gradient.mT, ends).mT
        )
    if ctx.needs_input_grad[1]:
        of_b = grouped_matmul(a.mT, gradient, ends)
    return of_a, of_b, None


for _name, _kernel, _fake, _remember, _gradients in (
    ("matmul", _matmul, _outputs, _remember_matmul, _matmul_gradients),
    ("grouped_matmul", _grouped_matmul, _grouped_output, _remember_inputs, _grouped_gradients),
):
    _library.impl(_name, _kernel, "CompositeExplicitAutograd")
    torch.library.register_fake(f"wavemm::{_name}", _fake, lib=_library)
    torch.library.register_autograd(
        f"wavemm::{_name}", _gradients, setup_context=_remember, lib=_library
    )


def _autocast(*tensors: Tensor) -> tuple[Tensor, ...]:
    device = tensors[0].device.type
    if not torch.is_autocast_enabled(device):
        return tensors
    dtype = torch.get_autocast_dtype(device)
    return tuple(
        x.to(dtype) if x.is_floating_point() and x.dtype != torch.float64 else x for x in tensors
    )


def matmul(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    *,
    activation: str | None = None,
    gated: bool = False,
) -> Tensor:
    """`activation(a @ b + bias)`; or if `gated`, activation(left half) * right half."""
    if not (a.is_floating_point() or a.is_complex()) or a.element_size() == 1:
        raise TypeError(f"this operator takes no {a.dtype}; wavemm.matmul does")
    if b.dim() == 1:
        column = None if bias is None else bias.unsqueeze(-1)
        return matmul(a, b.unsqueeze(-1), column, activation=activation, gated=gated).squeeze(-1)
    if a.dim() == 1:
        return matmul(a.unsqueeze(0), b, bias, activation=activation, gated=gated).squeeze(-2)
    a, b = _autocast(a, b)
    learns = torch.is_grad_enabled() and (
        a.requires_grad or b.requires_grad or (bias is not None and bias.requires_grad)
    )
    keeps = learns and (activation is not None or gated)
    return torch.ops.wavemm.matmul(a, b, bias, activation, gated, keeps)[0]


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: str | None = None,
    gated: bool = False,
) -> Tensor:
    """torch.nn.functional.linear, with an activation fused to it."""
    return matmul(x, weight.mT, bias, activation=activation, gated=gated)


def grouped_matmul(a: Tensor, b: Tensor, ends: Tensor) -> Tensor:
    """With a batch of b, rows of a up to each of `ends` meet the next matrix, and later rows give 0.

    With one b, the sums up to each of `ends` give the next matrix of the result.
    """
    return torch.ops.wavemm.grouped_matmul(*_autocast(a, b), ends)


def differentiable_matmul(**arguments: Any) -> Tensor:
    """wavemm.matmul, for tensors that require gradients."""
    given = {
        name: arguments[name]
        for name, default in _DEFAULTS.items()
        if arguments[name] is not default
        and not (isinstance(arguments[name], (int, float, str)) and arguments[name] == default)
    }
    a, b = given.pop("a"), given.pop("b")
    if isinstance(b, Tensor) and given.keys() == {"group_ends"}:
        return grouped_matmul(a, b, given["group_ends"])
    if (
        isinstance(b, Tensor)
        and given.keys() <= {"bias", "activation", "gated"}
        and not isinstance(given.get("activation"), tuple)
    ):
        return matmul(a, b, **given)
    raise ValueError(
        f"wavemm.matmul has no gradient with {', '.join(given) or 'integer weights'}; call it under torch.no_grad()"
    )

"""Takes over PyTorch's own mm, addmm, bmm and baddbmm, beneath autograd and autocast."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._arrays import broadcast_matrix, kind_of
from .._matmul import MATHS
from ._operators import math_for

_tensors = kind_of(torch.empty(0))
_TAKE_BIAS = {torch.float16, torch.bfloat16, torch.float32, torch.float64}
_TYPES = _TAKE_BIAS | {torch.complex64, torch.complex128}

_library: torch.library.Library | None = None
_devices: tuple[str, ...] = ()


def _product(
    dimensions: int,
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    beta: complex = 1,
    alpha: complex = 1,
    out: Tensor | None = None,
) -> Tensor | None:
    """None if PyTorch's kernel should take the call, or word its error."""
    dtype = a.dtype
    if dtype not in _TYPES or b.dtype is not dtype:
        return None
    view = _tensors.view
    a_view, b_view = view(a), view(b)
    a_shape, b_shape = a_view[2], b_view[2]
    if len(a_shape) != dimensions or len(b_shape) != dimensions:
        return None
    if dimensions == 2:
        shape: tuple[int, ...] = (a_shape[0], b_shape[1])
    elif a_shape[0] == b_shape[0]:
        shape = (a_shape[0], a_shape[1], b_shape[2])
    else:
        return None
    if out is None:
        out = a.new_empty(shape)
    elif out.dtype is not dtype or out.shape != shape:
        return None

    extras: dict[str, object] = {}
    if c is not None:
        c_view = view(c)
        if c.dtype is not dtype:
            return None
        if beta == 1 and c_view[2] == shape[-1:] and dtype in _TAKE_BIAS:
            extras["bias"] = (c_view[0], c_view[1], (1, shape[-1]), (0, *c_view[3]), False)
        else:
            extras.update(c=broadcast_matrix(c_view, *shape[-2:]), beta=complex(beta))
        if alpha != 1:
            extras["alpha"] = complex(alpha)
    if dtype is torch.float32 or dtype is torch.complex64:
        extras["math"] = MATHS[math_for(a)]
    _core.multiply(a_view, b_view, view(out), _tensors.stream(out), _tensors.allocate, out, extras)
    return out


def _kernel(original: Any, dimensions: int, adds: bool) -> Callable[..., Tensor]:
    def routed(keys: object, *tensors: Tensor, **options: Any) -> Tensor:
        try:
            result = _product(
                dimensions, *(tensors[1:] + tensors[:1] if adds else tensors), **options
            )
        except (TypeError, ValueError):
            result = None
        return original.call_boxed(keys, *tensors, **options) if result is None else result

    return routed


def _route(devices: tuple[str, ...]) -> None:
    global _library, _devices
    if _library is not None:
        _library._destroy()
    _library, _devices = None, devices
    if not devices:
        return
    _library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for key in (device.upper() for device in devices):
            for name, dimensions in (("mm", 2), ("addmm", 2), ("bmm", 3), ("baddbmm", 3)):
                # torch.compile calls the second.
                for overload in (name, f"{name}.out"):
                    original = torch.library.get_kernel(f"aten::{overload}", key)
                    _library.impl(
                        overload,
                        _kernel(original, dimensions, "add" in name),
                        key,
                        with_keyset=True,
                    )


class _Scope:
    def __init__(self, earlier: tuple[str, ...]) -> None:
        self._earlier = earlier

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        _route(self._earlier)


def enable(devices: str | Iterable[str] | None = None) -> _Scope:
    """Sends mm, addmm, bmm and baddbmm to wavemm, on all threads, until disable() or a `with` ends.

    `devices` has "cuda", which is also ROCm's, or "cpu". By default it is the first if there is a GPU.
    """
    if not hasattr(torch.library, "get_kernel"):
        raise RuntimeError(f"enable() needs PyTorch 2.9 or later, and this is {torch.__version__}")
    if devices is None:
        devices = "cuda" if torch.cuda.device_count() > 0 else "cpu"
    chosen = (devices,) if isinstance(devices, str) else tuple(dict.fromkeys(devices))
    if not set(chosen) <= {"cpu", "cuda"}:
        raise ValueError(f"devices is {chosen}, but may have only 'cpu' and 'cuda'")
    scope = _Scope(_devices)
    _route(chosen)
    return scope


def disable() -> None:
    """Gives the products back to PyTorch."""
    _route(())

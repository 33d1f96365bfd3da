"""Takes over PyTorch's own mm, addmm, bmm and baddbmm, beneath autograd and autocast."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any, cast

import torch
from torch import Tensor

from .._arrays import TorchArrays, kind_of
from .._matmul import MATHS
from ._operators import math_for

_LEAST_TO_SPLIT = 2**29  # Multiply-adds.
_product = cast(TorchArrays, kind_of(torch.empty(0))).product

_library: torch.library.Library | None = None
_devices: tuple[str, ...] = ()


def _math_of(a: Tensor, b: Tensor) -> int:
    """f32 that is split into bf16 takes three more launches, which a small product does not repay."""
    math = math_for(a)
    is_small = (
        a.dtype is torch.float32
        and a.is_cuda
        and b.dim() > 0
        and a.numel() * b.shape[-1] < _LEAST_TO_SPLIT
    )
    if math == "default" and is_small and not torch.cuda.is_current_stream_capturing():
        math = "plain"
    return MATHS[math]


def _kernel(original: Any, dimensions: int, adds: bool) -> Callable[..., Tensor]:
    def routed(keys: object, *tensors: Tensor, **options: Any) -> Tensor:
        ordered = tensors[1:] + tensors[:1] if adds else tensors
        result = _product(dimensions, _math_of(*ordered[:2]), *ordered, **options)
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

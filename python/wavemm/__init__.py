"""Matrix multiplication with no slow shapes, for NumPy, PyTorch, JAX and CuPy arrays."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._matmul import matmul
    from ._operands import IntegerWeights, Scales, pack

__all__ = ["IntegerWeights", "Scales", "matmul", "pack"]


# The report and the tuner run without the native module, and only `torch` imports PyTorch.
def __getattr__(name: str) -> object:
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    if name == "__version__":
        return importlib.import_module("._core", __name__).version()
    if name not in __all__:
        raise AttributeError(f"module 'wavemm' has no attribute '{name}'")
    module = importlib.import_module("._matmul" if name == "matmul" else "._operands", __name__)
    globals()[name] = getattr(module, name)
    return globals()[name]

"""wavemm for PyTorch: differentiable operators, and a switch that routes a model's own products."""

from ._operators import grouped_matmul, linear, matmul
from ._routing import disable, enable

__all__ = ["disable", "enable", "grouped_matmul", "linear", "matmul"]

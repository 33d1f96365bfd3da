"""A linear layer with its bias and ReLU, in one call. PyTorch, JAX and CuPy arrays go the same way."""

import numpy as np

import wavemm

rng = np.random.default_rng(0)
x = rng.standard_normal((4, 100, 64), dtype=np.float32)
weight = rng.standard_normal((48, 64), dtype=np.float32)
bias = rng.standard_normal(48, dtype=np.float32)

y = wavemm.matmul(x, weight.T, bias=bias, activation="relu")

np.testing.assert_allclose(y, np.maximum(x @ weight.T + bias, 0), atol=1e-4)
print("right:", y.shape)

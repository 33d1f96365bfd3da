"""wavemm.matmul on JAX's and CuPy's arrays."""

import numpy as np
import pytest
from conftest import framework

import wavemm

jax = framework("jax")
rng = np.random.default_rng(2)
A, B = (rng.integers(-3, 4, shape).astype(np.float32) for shape in [(3, 200, 64), (64, 130)])


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float8_e4m3fn"])
def test_jax(dtype):
    a, b = jax.numpy.asarray(A, dtype), jax.numpy.asarray(B, dtype)
    results = [wavemm.matmul(a, b, alpha=alpha, dtype="float32") for alpha in (1, 2)]
    assert isinstance(results[0], jax.Array) and results[0].device == a.device
    np.testing.assert_array_equal(results[0] + results[1], 3 * A @ B)
    np.testing.assert_array_equal(
        wavemm.matmul(np.asarray(a), np.asarray(b), dtype="float32"), A @ B
    )


def test_jax_arrays_are_not_overwritten_or_traced():
    a = jax.numpy.ones((4, 4))
    with pytest.raises(ValueError, match="read-only"):
        wavemm.matmul(a, a, out=a + 1)
    with pytest.raises(TypeError, match="inside jit"):
        jax.jit(wavemm.matmul)(a, a)


def test_cupy_runs_on_the_current_stream():
    cupy = framework("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        a, b = cupy.asarray(A), cupy.asarray(B)
        for _ in range(200):
            a += 1
        result = wavemm.matmul(a[:, ::-1, 1:], b[1:]).get()
    np.testing.assert_array_equal(result, (A + 200)[:, ::-1, 1:] @ B[1:])

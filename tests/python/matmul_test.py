"""wavemm.matmul on NumPy's arrays."""

import itertools
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from conftest import run_example

import wavemm

rng = np.random.default_rng(1)


def whole(*shape, dtype=np.float32):
    return rng.integers(-3, 4, shape).astype(dtype)


def scrambled(array):
    """The same elements, with the dimensions in any order in memory, with gaps, and reversed."""
    order = rng.permutation(array.ndim)
    steps = rng.choice([1, 1, 2, -1], array.ndim)
    room = np.full([array.shape[i] * abs(steps[i]) for i in order], np.nan, array.dtype)
    view = room.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    view[...] = array
    return view


BATCHES = [(), (1,), (3,), (2, 1), (2, 3), (4, 2, 3), (0, 3)]


def test_shapes_and_strides_are_numpys():
    for of_a, of_b, (m, n, k) in itertools.product(
        BATCHES, BATCHES, [(5, 7, 4), (1, 3, 2), (2, 1, 0)]
    ):
        if (
            of_a
            and of_b
            and (0, 3) in (of_a, of_b)
            and max(len(of_a), len(of_b)) > 1
            and of_a != of_b
        ):
            continue
        a, b, c = whole(*of_a, m, k), whole(*of_b, k, n), whole(m, 1)
        right = a @ b
        np.testing.assert_array_equal(wavemm.matmul(a, b), right, strict=True)
        np.testing.assert_array_equal(
            wavemm.matmul(a, b, c=c, bias=b.sum(-2, keepdims=True)),
            right + c + b.sum(-2, keepdims=True),
        )
        out = scrambled(right * np.nan)
        assert wavemm.matmul(scrambled(a), scrambled(b), out=out) is out
        np.testing.assert_array_equal(out, right)


@pytest.mark.parametrize(("a", "b"), [((4,), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,))])
def test_a_vector_loses_its_dimension(a, b):
    a, b = whole(*a), whole(*b)
    right = np.asarray(a @ b)
    np.testing.assert_array_equal(wavemm.matmul(a, b), right, strict=True)
    np.testing.assert_array_equal(wavemm.matmul(a, b, c=right, beta=2), 3 * right)


def test_rows_may_overlap_and_repeat():
    windows = np.lib.stride_tricks.sliding_window_view(whole(40), 8)
    repeated = np.broadcast_to(whole(8, 1), (8, 5))
    np.testing.assert_array_equal(wavemm.matmul(windows, repeated), windows @ repeated)


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.complex64, np.complex128, np.int8])
def test_types(dtype):
    a, b = whole(9, 20, dtype=dtype), whole(20, 6, dtype=dtype)
    alpha = 2j if np.iscomplexobj(a) else 2
    result = wavemm.matmul(a, wavemm.pack(b), alpha=alpha)
    assert result.dtype == (np.int32 if dtype is np.int8 else dtype)
    np.testing.assert_array_equal(result, alpha * (a.astype(complex) @ b))


def test_one_number_serves_as_a_bias_and_as_a_block_of_scales():
    a, b, two = whole(200, 1, 4), whole(4, 5), np.float32([2])
    result = wavemm.matmul(a, b, bias=two, a_scales=wavemm.Scales(two, (128, 128)))
    np.testing.assert_array_equal(result, 2 * a @ b + 2)


def test_beta_alone_accumulates_in_out():
    a, b, out = whole(3, 4), whole(4, 5), whole(3, 5)
    right = a @ b - out
    np.testing.assert_array_equal(wavemm.matmul(a, b, out=out, beta=-1), right)


def test_epilogue():
    a, b, bias = whole(2, 9, 20), whole(20, 12), whole(12)
    z = a @ b + bias
    right = np.clip(z[..., :6], -1, 5) * z[..., 6:]
    before, amax = np.empty_like(z), np.zeros(1, np.float32)
    result = wavemm.matmul(
        a,
        b,
        bias=bias,
        activation=(-1, 5),
        gated=True,
        before=before,
        amax=amax,
        out_scale=np.float32([0.5]),
    )
    np.testing.assert_array_equal(result, right / 2)
    np.testing.assert_array_equal(before, z)
    assert amax == abs(right).max()


def test_scales():
    a, b = whole(2, 5, 200, dtype=np.int8), whole(200, 130, dtype=np.int8)
    rows, cols, blocks = whole(5), whole(130), whole(2, 2)
    np.testing.assert_array_equal(
        wavemm.matmul(a, b, a_scales=rows, b_scales=cols), (a * rows[:, None]) @ (b * cols)
    )
    spread = np.kron(blocks, np.ones((128, 128)))[:200, :130]
    np.testing.assert_array_equal(
        wavemm.matmul(a, b, b_scales=wavemm.Scales(blocks, (128, 128))), a @ (b * spread)
    )


def test_groups():
    a, b, ends = whole(10, 4), whole(3, 4, 5), np.int32([2, 2, 9])
    np.testing.assert_array_equal(
        wavemm.matmul(a, b, group_ends=ends), np.vstack([a[:2] @ b[0], a[2:9] @ b[2], np.zeros(5)])
    )
    y = whole(10, 5)
    np.testing.assert_array_equal(
        wavemm.matmul(a.T, y, group_ends=ends),
        [a[:2].T @ y[:2], np.zeros((4, 5)), a[2:9].T @ y[2:9]],
    )


@pytest.mark.parametrize("bits", [4, 8])
def test_integer_weights(bits):
    a, scales = whole(2, 3, 96, dtype=np.float16), whole(3, 10, dtype=np.float16)
    integers, zeros = rng.integers(-8, 8, (96, 10), np.int8), rng.integers(-8, 8, (3, 10), np.int8)
    weights = wavemm.IntegerWeights.pack(integers, scales, zeros, bits=bits)
    assert weights.integers.nbytes == integers.size * bits // 8
    right = a.astype(float) @ ((integers - zeros.repeat(32, 0)) * scales.repeat(32, 0))
    np.testing.assert_array_equal(wavemm.matmul(a, weights, dtype=np.float32), right)


SQUARE = np.ones((4, 4), np.float32)
FROZEN = np.broadcast_to(SQUARE.copy(), (4, 4))


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"b": SQUARE[:3]}, ValueError, "a has 4 columns, but b has 3 rows"),
        ({"a": whole(2, 4, 4), "b": whole(3, 4, 4)}, ValueError, "cannot be broadcast"),
        ({"a": np.array(1, np.float32)}, ValueError, "at least one dimension"),
        ({"a": [[1.0]]}, TypeError, "not a list"),
        ({"a": SQUARE.astype(np.int64)}, TypeError, "no int64"),
        ({"a": SQUARE.astype(">f4")}, TypeError, "no >f4"),
        ({"b": SQUARE.astype(float)}, TypeError, "differ"),
        ({"out": SQUARE}, ValueError, "shares elements with a"),
        ({"out": FROZEN}, ValueError, "read-only"),
        ({"out": whole(4, 5)}, ValueError, r"must have \(4, 4\)"),
        ({"bias": whole(3)}, ValueError, "bias is 1x3"),
        ({"bias": whole(2, 1, 4)}, ValueError, "bias cannot be broadcast"),
        ({"activation": "Relu6"}, ValueError, "one of relu"),
        ({"beta": 1}, ValueError, "neither is given"),
        ({"amax": np.zeros(1)}, ValueError, "one float32"),
        ({"group_ends": np.int8([4])}, ValueError, "int32"),
        ({"plan": "kernel=none"}, ValueError, "unknown kernel"),
    ],
)
def test_bad_arguments_are_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        wavemm.matmul(**{"a": SQUARE, "b": SQUARE, **arguments})
    assert (SQUARE == 1).all()


def test_any_dlpack_producer_works_with_out():
    class Foreign:
        def __init__(self, array):
            self.array = array

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

    a, b, out = whole(3, 4), whole(5, 4).T, whole(3, 5)
    wavemm.matmul(Foreign(a), Foreign(b), out=Foreign(out))
    np.testing.assert_array_equal(out, a @ b)


def test_other_threads_run_meanwhile():
    a = np.ones((2000, 2000), np.float32)
    out = np.zeros_like(a)
    thread = threading.Thread(target=wavemm.matmul, args=(a, a), kwargs={"out": out})
    seen = set()
    thread.start()
    while thread.is_alive():
        seen.add((out[0, 0] != 0, out[-1, -1] == 2000))
        time.sleep(0)
    assert (True, False) in seen


def test_importing_needs_no_framework():
    script = (
        "import sys, wavemm; wavemm.matmul; sys.exit(len({'numpy', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_manuals_examples():
    x, weight = np.full((5, 64), 2, np.float16), np.full((6, 64), 3, np.float16)
    bias = np.ones(6, np.float16)
    layer = run_example("docs/python.md", 0, wavemm=wavemm, x=x, weight=weight, bias=bias)
    assert (layer["y"] == 6 * 64 + 1).all()
    integers, zeros = np.full((64, 6), 5, np.int8), np.full((2, 6), -1, np.int8)
    scales = np.full((2, 6), 0.5, np.float16)
    quantized = run_example(
        "docs/python.md", 1, wavemm=wavemm, x=x, integers=integers, scales=scales, zeros=zeros
    )
    assert (quantized["y"] == 6 * 64).all()

"""wavemm.matmul on tensors, the operators, and enable(). They run on a GPU if there is one."""

import contextlib
import copy
from unittest import mock

import pytest
from conftest import framework, run_example

import wavemm

torch = framework("torch")
functional = torch.nn.functional
close = torch.testing.assert_close
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
on_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="no GPU")
torch.manual_seed(0)


def normal(*shape, dtype=torch.float32, learns=False):
    return torch.randn(shape, dtype=dtype, device=DEVICE, requires_grad=learns)


@contextlib.contextmanager
def counting_calls():
    """Gives a mock that is called with the arguments of each product that enable() takes."""
    calls, product = mock.Mock(), wavemm.torch._routing._product

    def counted(*arguments, **options):
        result = product(*arguments, **options)
        if result is not None:
            calls(*arguments)
        return result

    with mock.patch.object(wavemm.torch._routing, "_product", counted):
        yield calls


def model():
    nn = torch.nn
    layer = nn.TransformerEncoderLayer(64, 4, 96, dropout=0, batch_first=True)
    return nn.Sequential(layer, nn.Linear(64, 37, bias=False)).to(DEVICE)


def test_tensors_of_any_strides_and_held_back_conjugates():
    a, b = (
        normal(2, 9, 3, 20, dtype=torch.complex64).transpose(1, 2),
        normal(7, 20, dtype=torch.complex64),
    )
    close(wavemm.matmul(a, b.mH), a @ b.mH)


def test_scaled_fp8_and_integer_weights():
    a, b = normal(20, 256).to(torch.float8_e4m3fn), normal(256, 48).to(torch.float8_e4m3fn)
    scales = normal(20)
    close(
        wavemm.matmul(a, b, a_scales=scales).float(),
        scales[:, None] * (a.float() @ b.float()),
        rtol=0.01,
        atol=0.05,
    )
    x, scales = a.bfloat16(), normal(2, 48, dtype=torch.bfloat16)
    integers = torch.randint(-8, 8, (256, 48), dtype=torch.int8, device=DEVICE)
    right = x.double() @ (integers * scales.repeat_interleave(128, 0)).double()
    close(
        wavemm.matmul(x, wavemm.IntegerWeights.pack(integers, scales), dtype=torch.float32),
        right.float(),
        rtol=1e-4,
        atol=1e-3,
    )


def test_a_gradient_is_never_dropped():
    a, b = normal(3, 4, learns=True), normal(4, 5)
    close(torch.autograd.grad(wavemm.matmul(a, b).sum(), a)[0], b.sum(1).expand(3, 4))
    with pytest.raises(ValueError, match="no gradient with alpha"):
        wavemm.matmul(a, b, alpha=2)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize(
    "shapes", [[(2, 3, 4), (4, 5)], [(3, 4), (2, 4, 5)], [(4,), (4, 2)], [(3, 4), (4,)]]
)
def test_gradients_of_products(dtype, shapes):
    inputs = [normal(*shape, dtype=dtype, learns=True) for shape in shapes]
    assert torch.autograd.gradcheck(wavemm.torch.matmul, inputs)
    assert torch.autograd.gradgradcheck(wavemm.torch.matmul, inputs)


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("activation", ["relu", "gelu", "gelu_tanh", "silu"])
def test_gradients_of_epilogues(activation, gated):
    inputs = normal(2, 9, 16, learns=True), normal(12, 16, learns=True), normal(12, learns=True)
    z = functional.linear(*inputs)
    left, right = z.chunk(2, -1) if gated else (z, 1)
    right = right * (
        functional.gelu(left, approximate="tanh")
        if activation == "gelu_tanh"
        else getattr(functional, activation)(left)
    )
    ours = wavemm.torch.linear(*inputs, activation=activation, gated=gated)
    weights = torch.randn_like(right)
    close(
        [ours, *torch.autograd.grad(ours, inputs, weights)],
        [right, *torch.autograd.grad(right, inputs, weights)],
        rtol=1e-4,
        atol=1e-4,
    )


def test_gradients_of_groups():
    ends = torch.tensor([2, 2, 6], dtype=torch.int32, device=DEVICE)
    inputs = (
        normal(7, 3, dtype=torch.float64, learns=True),
        normal(3, 3, 4, dtype=torch.float64, learns=True),
    )
    assert torch.autograd.gradcheck(lambda a, b: wavemm.torch.grouped_matmul(a, b, ends), inputs)
    assert torch.autograd.gradgradcheck(
        lambda a, b: wavemm.torch.grouped_matmul(a, b, ends), inputs
    )


def test_autocast_and_compile():
    def layer(x, weight):
        with torch.autocast(DEVICE, torch.bfloat16):
            return wavemm.torch.linear(x, weight, activation="silu", gated=True)

    inputs = normal(9, 16, learns=True), normal(16, 16, learns=True)
    eager, compiled = layer(*inputs), torch.compile(layer, fullgraph=True)(*inputs)
    assert eager.dtype == torch.bfloat16
    close(compiled, eager)
    close(
        torch.autograd.grad(compiled.sum(), inputs),
        torch.autograd.grad(eager.sum(), inputs),
        rtol=0.05,
        atol=0.5,
    )
    torch.library.opcheck(torch.ops.wavemm.matmul, (*inputs, None, "relu", False, True))


def test_enable_routes_an_unchanged_model_and_ends():
    stock, x = model(), normal(3, 10, 64)
    routed = copy.deepcopy(stock)
    with counting_calls() as calls:
        with wavemm.torch.enable():
            routed(x).square().sum().backward()
        count = calls.call_count
        stock(x).square().sum().backward()
        assert calls.call_count == count >= 13
    close(
        [it.grad for it in routed.parameters()],
        [it.grad for it in stock.parameters()],
        rtol=1e-3,
        atol=1e-3,
    )


def test_enable_keeps_the_rules_of_each_operator():
    a, b, c = normal(2, 3, 4), normal(2, 4, 5), normal(3, 1)

    def results():
        return [
            torch.bmm(a, b),
            torch.baddbmm(c, a, b, beta=2, alpha=-1),
            torch.addmm(c * torch.nan, a[0], b[0], beta=0),
            torch.addmm(b[0, 0], a[0], b[0], alpha=3),
            torch.mm(a[0], b[0], out=normal(3, 5)),
            torch.mm(a[0], b[0], out=normal(0)),
            torch.addmm(c[0, 0], a[0, :, :0], b[0, :0]),
        ]

    right = results()
    with counting_calls() as calls, wavemm.torch.enable():
        close(results(), right)
        assert calls.call_count == len(right) - 1
        for wrong in [(a, b), (a[0], b[0].double()), (a[0], a[0])]:
            with pytest.raises(RuntimeError):
                torch.mm(*wrong)


@on_gpu
def test_enable_honours_tf32():
    a = normal(1024, 1024)
    errors = []
    for precision in ("tf32", "ieee"):
        torch.backends.cuda.matmul.fp32_precision = precision
        with wavemm.torch.enable():
            errors.append(((a @ a).double() - a.double() @ a.double()).abs().max())
    assert errors[0] > 1e-2 and errors[1] < 2e-4


@on_gpu
def test_a_graph_owns_scratch_from_pytorchs_allocator():
    a, b = normal(1025, 1023, dtype=torch.bfloat16), normal(1023, 1021, dtype=torch.bfloat16)
    graph = torch.cuda.CUDAGraph()
    allocations = torch.cuda.memory_stats()["allocation.all.allocated"]
    wavemm.matmul(a, b)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == allocations + 2
    with torch.cuda.graph(graph):
        result = wavemm.matmul(a, b, dtype=torch.float32)
    a.normal_()
    graph.replay()
    close(result, a.float() @ b.float(), rtol=1e-3, atol=1e-3)


def rank_of_two(rank, meeting):
    from torch.distributed.tensor import init_device_mesh, parallel

    torch.distributed.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=2)
    torch.manual_seed(0)
    whole = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.GELU(), torch.nn.Linear(64, 16))
    x = torch.randn(10, 32, requires_grad=True)
    right = whole(x)
    of_x = torch.autograd.grad(right.square().sum(), x)
    parts = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
    divided = parallel.parallelize_module(whole, init_device_mesh("cpu", (2,)), parts)
    with counting_calls() as calls, wavemm.torch.enable("cpu"):
        result = divided(x)
        close([result + 0, *torch.autograd.grad(result.square().sum(), x)], [right, *of_x])
        assert calls.call_args_list[0].args[3].shape == (32, 32)
    torch.distributed.destroy_process_group()


def test_tensor_parallelism_on_two_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(rank_of_two, (tmp_path / "meeting",), nprocs=2)


def test_the_manuals_examples():
    x, w, b = normal(5, 64), normal(6, 64), normal(6)
    try:
        layer = run_example("README.md", 0, wavemm=wavemm, x=x, w=w, b=b)
        wavemm.torch.disable()
        close(layer["y"], functional.gelu(functional.linear(x, w, b)), rtol=1e-4, atol=1e-4)
        with counting_calls() as calls:
            run_example("docs/python.md", 2, model=lambda x: mock.Mock(loss=x @ w.T), tokens=x)
        assert calls.call_count == 1
    finally:
        wavemm.torch.disable()

"""Times wavemm beside PyTorch on the products that cuBLASLt lacks, and a call's cost to the host."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

import wavemm

Work = Callable[[], Tensor]


def normal(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def microseconds(contestants: list[Sequence[Work]], rounds: int = 15) -> list[float]:
    """The median for one call of each, in turn. Its calls use other weights, to defeat the cache."""
    graphs = [torch.cuda.CUDAGraph() for _ in contestants]
    for graph, calls in zip(graphs, contestants, strict=True):
        calls[0]()
        with torch.cuda.graph(graph):
            for call in calls:
                call()
    samples: list[list[float]] = [[] for _ in contestants]
    for _ in range(rounds):
        for graph, calls, times in zip(graphs, contestants, samples, strict=True):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            graph.replay()
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            times.append(1e3 * start.elapsed_time(end) / len(calls))
    return [statistics.median(times) for times in samples]


def compare(name: str, ours: Sequence[Work], **peers: Sequence[Work]) -> None:
    for peer in peers.values():
        right = peer[0]().float()
        error = (ours[0]().float() - right).norm() / right.norm()
        if not error < 0.01:
            raise SystemExit(f"{name}: the results differ by {error:.2g}")
    own, *others = microseconds([ours, *peers.values()])
    ratios = (
        f"{peer} {us:.1f} us, {us / own:.2f}x" for peer, us in zip(peers, others, strict=True)
    )
    print(f"{name}: {own:.1f} us; {'; '.join(ratios)}")


def swiglu() -> None:
    x, weight = normal(4096, 4096), normal(2 * 14336, 4096) / 64

    def eager() -> Tensor:
        gates, values = (x @ weight.T).chunk(2, -1)
        return torch.nn.functional.silu(gates) * values

    compare(
        "SwiGLU",
        [partial(wavemm.matmul, x, weight.T, activation="silu", gated=True)],
        eager=[eager],
    )


def row_scaled() -> None:
    a, b = normal(4096, 4096).to(torch.float8_e4m3fn), normal(4096, 4096).to(torch.float8_e4m3fn).T
    rows, cols = normal(4096, 1).float(), normal(1, 4096).float()
    compare(
        "row-scaled fp8",
        [partial(wavemm.matmul, a, b, a_scales=rows, b_scales=cols)] * 8,
        _scaled_mm=[partial(torch._scaled_mm, a, b, rows, cols, out_dtype=torch.bfloat16)] * 8,
    )


def grouped(experts: int, rows: int, n: int, k: int) -> None:
    x, weights, out = normal(rows, k), normal(experts, n, k).mT, normal(rows, n)
    ends = (
        torch.randint(experts, (rows,), device="cuda").bincount(minlength=experts).cumsum(0).int()
    )
    compare(
        f"{experts} experts, {rows}x{n}x{k}",
        [partial(wavemm.matmul, x, weights, group_ends=ends, out=out)] * 2,
        _grouped_mm=[partial(torch._grouped_mm, x, weights, ends)] * 2,
    )


def four_bits(n: int, k: int, group: int = 128, copies: int = 6) -> None:
    integers = torch.randint(-8, 8, (k, n), device="cuda", dtype=torch.int8)
    scales = normal(k // group, n)
    ours = [wavemm.IntegerWeights.pack(integers, scales.clone()) for _ in range(copies)]
    dense = (integers * scales.repeat_interleave(group, 0)).T.contiguous().T
    unsigned = (integers.T + 8).to(torch.uint8)
    pairs = (unsigned[:, ::2] << 4 | unsigned[:, 1::2]).contiguous()
    theirs = [torch._convert_weight_to_int4pack(pairs, 8) for _ in range(copies)]
    with_zeros = torch.stack((scales, torch.zeros_like(scales)), -1)
    for tokens in (1, 16, 64):
        x = normal(tokens, k)
        compare(
            f"4-bit weights, {tokens}x{n}x{k}",
            [partial(wavemm.matmul, x, it) for it in ours] * 4,
            bf16=[partial(torch.mm, x, dense)] * 8,
            _weight_int4pack_mm=[
                partial(torch._weight_int4pack_mm, x, it, group, with_zeros) for it in theirs
            ],
        )


def host_time() -> None:
    x = normal(64, 64)

    def of(function: Callable[[Tensor, Tensor], Tensor]) -> float:
        times = []
        for _ in range(30):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(200):
                function(x, x)
            times.append((time.perf_counter() - start) / 200 * 1e6)
        return statistics.median(times)

    ours, stock = of(wavemm.matmul), of(torch.mm)
    with wavemm.torch.enable():
        print(
            f"host time: {ours:.1f} us; torch.mm {stock:.1f} us, or {of(torch.mm):.1f} with enable()"
        )


if __name__ == "__main__":
    torch.manual_seed(0)
    host_time()
    swiglu()
    row_scaled()
    grouped(8, 8192, 14336, 4096)
    grouped(128, 8192, 1536, 2048)
    grouped(128, 512, 1536, 2048)
    four_bits(28672, 4096)

"""Times a training step of GPT-2 small with and without wavemm.torch.enable(), and compares losses.

With --sweep, runs every sequence length up to 512; WAVEMM_LOG=1 then shows what is compiled.
"""

import copy
import statistics
import sys
import time
from typing import Any

import torch
from transformers import GPT2Config, GPT2LMHeadModel

import wavemm.torch


def new_model(attention: str) -> Any:
    torch.manual_seed(0)
    with torch.device("cuda"):
        return GPT2LMHeadModel(GPT2Config(attn_implementation=attention))


def compare(start: Any, batch: int, length: int, autocast: bool, steps: int = 20) -> None:
    models = [copy.deepcopy(start).train() for _ in range(2)]
    optimizers = [torch.optim.AdamW(it.parameters(), 1e-4, fused=True) for it in models]
    tokens = torch.randint(start.config.vocab_size, (batch, length), device="cuda")
    seconds: list[list[float]] = [[], []]
    losses: list[list[float]] = [[], []]
    for step in range(steps):
        for i, devices in enumerate(([], ["cuda"])):
            torch.manual_seed(step)
            with wavemm.torch.enable(devices):
                began = time.perf_counter()
                with torch.autocast("cuda", torch.bfloat16, enabled=autocast):
                    loss = models[i](tokens, labels=tokens).loss
                loss.backward()
                optimizers[i].step()
                optimizers[i].zero_grad()
                losses[i].append(loss.item())
                seconds[i].append(time.perf_counter() - began)
    stock, ours = (1e3 * statistics.median(it) for it in seconds)
    gap = max(abs(y / x - 1) for x, y in zip(*losses, strict=True))
    print(
        f"{batch}x{length} {'bf16' if autocast else 'f32'}: {stock:.1f} to {ours:.1f} ms, {stock / ours:.2f}x; "
        f"the loss goes from {losses[0][0]:.3f} to {losses[0][-1]:.3f}, and differs by at most {gap:.1e} of itself"
    )


def sweep() -> None:
    model = new_model("eager").eval().bfloat16()
    with wavemm.torch.enable(), torch.no_grad():
        for length in range(1, 513):
            model(torch.zeros((1, length), dtype=torch.long, device="cuda"))


if __name__ == "__main__":
    if sys.argv[1:] == ["--sweep"]:
        sweep()
    else:
        initial = new_model("sdpa")
        for sizes in ((16, 1024), (1, 128)):
            for in_bf16 in (False, True):
                compare(initial, *sizes, in_bf16)

"""The command line of wavemm-tune."""

import argparse
import itertools
import math
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tqdm import tqdm

from ..commands import BENCH
from .bench import Bench, Case, TuneError
from .journal import Journal
from .session import Limits, Outcome, Session

_CASE_FAILED, _COULD_NOT_RUN, _INTERRUPTED = 1, 2, 130
_TYPES = {
    "f16": "f16_r",
    "bf16": "bf16_r",
    "f32": "f32_r",
    "f64": "f64_r",
    "e4m3": "f8_r",
    "e5m2": "bf8_r",
    "i8": "i8_r",
    "u8": "u8_r",
    "i4": "i4_r",
    "i32": "i32_r",
    "c32": "f32_c",
    "c64": "f64_c",
}
_USUAL_RESULTS = {"e4m3": "bf16", "e5m2": "bf16", "i8": "i32", "u8": "i32", "i4": "i32"}


def _matching(pattern: str, example: str) -> Callable[[str], tuple[str, ...]]:
    def parse(text: str) -> tuple[str, ...]:
        if not (match := re.fullmatch(pattern, text.lower().replace(" ", ""))):
            raise argparse.ArgumentTypeError(f"'{text}' is not like {example}")
        return match.groups()

    return parse


def _positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="wavemm-tune",
        description="Times wavemm's plans, and stores those that beat the default.",
    )
    size, name = r"([1-9]\d*)", f"({'|'.join(_TYPES)})"
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument(
        "--sizes",
        nargs="+",
        metavar="M,N,K",
        type=_matching(f"{size}[,x]{size}[,x]{size}(?:[,x]{size})?", "4096,4096,1024"),
        help="a fourth number is the batch",
    )
    what.add_argument("--yaml", metavar="FILE", help="cases, as wavemm-bench reads them")
    what.add_argument("--replay", metavar="FILE", help="a log, such as WAVEMM_LOG's")
    parser.add_argument(
        "--layouts",
        nargs="+",
        metavar="A,B[,D]",
        type=_matching("([rc]),([rc])(?:,([rc]))?", "r,c"),
        help="r for row-major and c for column-major [r,c,r]",
    )
    parser.add_argument(
        "--types",
        nargs="+",
        metavar="IN[,OUT]",
        type=_matching(f"{name}(?:,{name})?", f"f16,f32; the types are {' '.join(_TYPES)}"),
        help="[f16]",
    )
    parser.add_argument(
        "--budget",
        type=int,
        default=48,
        metavar="TRIALS",
        help="for each case, counting earlier runs' [48]",
    )
    parser.add_argument(
        "--time-limit",
        type=_positive,
        default=40,
        metavar="SECONDS",
        help="after which a case starts no more trials [40]",
    )
    parser.add_argument(
        "--timeout",
        type=_positive,
        default=120,
        metavar="SECONDS",
        help="after which a batch of trials counts as hung [120]",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--baselines", nargs="+", default=[], metavar="PLAN", help="tried first")
    parser.add_argument(
        "--backend", choices=["cuda", "hip", "cpu", "opencl"], help="[the best present]"
    )
    parser.add_argument("--device", type=int, metavar="INDEX")
    parser.add_argument(
        "--gpu-arch", metavar="ARCH", help="the GPU of this architecture, such as gfx1100"
    )
    parser.add_argument("--output", metavar="FILE", help="[the tuning file that the library reads]")
    return parser


def _flags(sizes: tuple[str, ...], layout: tuple[str, ...], types: tuple[str, ...]) -> list[str]:
    """The bench is column-major, so a row-major D is the transposed product's."""
    m, n, k, batch = sizes
    a, b, d = layout[0], layout[1], layout[2] or "r"
    result = types[1] or _USUAL_RESULTS.get(types[0], types[0])
    name = f"{types[0]}-{a}{b}{d}-{m}x{n}x{k}" + (f"-b{batch}" if batch else "")
    if d == "r":
        m, n, a, b = n, m, b, a
    settings = {
        "name": name,
        "sizem": m,
        "sizen": n,
        "sizek": k,
        "batch_count": batch or "1",
        "transA": "N" if a == d else "T",
        "transB": "N" if b == d else "T",
        "a_type": _TYPES[types[0]],
        "b_type": _TYPES[types[0]],
        "d_type": _TYPES[result],
    }
    return [word for key, value in settings.items() for word in (f"--{key}", value)]


def _read_cases(
    bench: Bench, arguments: argparse.Namespace, on_gpu: bool
) -> tuple[list[Case], list[str]]:
    # A GPU's operands seldom stay in its cache between a program's calls.
    usual = ["--rotating", "256"] if on_gpu else []
    if not arguments.sizes:
        return bench.cases(
            [
                *(["--yaml", arguments.yaml] if arguments.yaml else ["--replay", arguments.replay]),
                *usual,
            ]
        )
    cases, faults = [], []
    for choice in itertools.product(
        arguments.sizes, arguments.layouts or [("r", "c", "r")], arguments.types or [("f16", "")]
    ):
        more, more_faults = bench.cases([*_flags(*choice), *usual])
        cases += more
        faults += more_faults
    return cases, faults


def _verdict(outcome: Outcome) -> str:
    usual, winner = outcome.default.microseconds or 0, outcome.winner
    if winner is None or not winner.microseconds:
        return f"the default stays, at {usual:.4g} us, after {outcome.trials} trials"
    return f"{usual / winner.microseconds:.3f}x, {usual:.4g} to {winner.microseconds:.4g} us, after {outcome.trials} trials: {winner.plan}"


def _tune(session: Session, case: Case, baselines: Sequence[str]) -> bool:
    """False if it was interrupted."""
    finished = True
    with tqdm(
        total=session.most_trials, desc=case.name, unit="plan", leave=False, disable=None
    ) as bar:
        try:
            session.search(baselines, lambda trials: bar.update(trials - bar.n))
        except KeyboardInterrupt:
            finished = False
            bar.write(
                "Timing the best so far. Ctrl-C again leaves that to the next run.", sys.stderr
            )
    print(f"{case.name}: {_verdict(session.conclude())}", flush=True)
    return finished


def _run(arguments: argparse.Namespace, program: Path) -> int:
    if arguments.output:
        os.environ["WAVEMM_TUNING_FILE"] = os.path.abspath(arguments.output)
    bench = Bench(program)
    device, tuning_file = bench.choose_device(
        arguments.backend, arguments.device, arguments.gpu_arch
    )
    cases, faults = _read_cases(bench, arguments, device.backend in ("cuda", "hip"))
    for fault in faults:
        print(f"wavemm-tune: {fault}", file=sys.stderr)
    print(f"Tuning {device.description} into {tuning_file}", flush=True)
    journal = Journal(tuning_file)
    limits = Limits(arguments.budget, arguments.time_limit, arguments.timeout, arguments.seed)
    status = _CASE_FAILED if faults else 0
    for case in cases:
        try:
            if not _tune(
                Session(bench, journal, device.description, case, limits), case, arguments.baselines
            ):
                return _INTERRUPTED
        except TuneError as error:
            print(f"wavemm-tune: {case.name}: {error}", file=sys.stderr)
            status = _CASE_FAILED
    return status


def main(argv: Sequence[str] | None = None, program: Path = BENCH) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.budget < 1 or not 0 <= arguments.seed < 2**32:
        parser.error("--budget must be 1 or more, and --seed from 0 to 2^32 - 1")
    if not arguments.sizes and (arguments.layouts or arguments.types):
        parser.error("--layouts and --types go with --sizes; a file has its own")
    try:
        return _run(arguments, program)
    except TuneError as error:
        print(f"wavemm-tune: {error}", file=sys.stderr)
        return _COULD_NOT_RUN
    except KeyboardInterrupt:
        return _INTERRUPTED

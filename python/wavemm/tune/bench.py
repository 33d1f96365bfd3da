"""Runs wavemm-bench, which reads cases, compiles, verifies and times. A plan that crashes or hangs
so costs only a child process."""

import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


class TuneError(Exception):
    """The run, or a case, cannot go on."""


@dataclass(frozen=True)
class Case:
    name: str
    #: As the bench reads it back.
    yaml: str


@dataclass(frozen=True)
class Result:
    plan: str
    is_default: bool
    #: None unless it ran and was right.
    microseconds: float | None
    saved: bool
    message: str


@dataclass(frozen=True)
class Device:
    backend: str
    index: int
    arch: str
    description: str


def _result(line: str) -> Result:
    it = json.loads(line)
    right = it["status"] == "ok"
    return Result(
        it["plan"] or "",
        it["default_plan"],
        it["us"] if right else None,
        it["saved"],
        it["message"] or "",
    )


class Bench:
    def __init__(self, program: Path) -> None:
        self._program = program
        self._where: list[str] = []

    def _run(
        self, flags: Sequence[str], timeout: float | None = None
    ) -> tuple[subprocess.CompletedProcess[str], list[str]]:
        """The process, and its lines of JSON."""
        with tempfile.TemporaryDirectory(prefix="wavemm-tune") as folder:
            lines = Path(folder) / "results.json"
            lines.touch()
            try:
                done = subprocess.run(
                    [self._program, *flags, "--json", lines],
                    capture_output=True,
                    text=True,
                    errors="replace",
                    timeout=timeout,
                    check=False,
                )
            except OSError as error:
                raise TuneError(f"cannot run {self._program}: {error.strerror}") from error
            # A crash may have cut the last one short.
            return done, lines.read_text(encoding="utf-8").split("\n")[:-1]

    def choose_device(
        self, backend: str | None, index: int | None, arch: str | None
    ) -> tuple[Device, Path]:
        """Later runs are on that device. Returns it, and the tuning file."""
        info = self._run(["--info"])[0].stdout
        if fault := re.search(r"^no tuning file: (.*)", info, re.MULTILINE):
            raise TuneError(fault[1])
        found = [
            Device(it[1], int(it[2]), it[3], it[0])
            for it in re.finditer(r"^(\w+):(\d+)  .* \((.*), \d+ \w+, .*\)$", info, re.MULTILINE)
        ]
        wanted = [
            it
            for it in found
            if backend in (None, it.backend)
            and index in (None, it.index)
            and (
                arch is None
                or arch.lower().removesuffix("a")
                in (it.arch.removesuffix("a"), it.arch.split(":")[0].removesuffix("a"))
            )
        ]
        path = re.search(r"^tuning file: (.*)", info, re.MULTILINE)
        if not wanted or not path:
            raise TuneError(
                "no such device is here; there is " + "; ".join(it.description for it in found)
            )
        device = min(wanted, key=lambda it: ("cuda", "hip", "cpu", "opencl").index(it.backend))
        self._where = ["--backend", device.backend, "--device", str(device.index)]
        return device, Path(path[1])

    def cases(self, flags: Sequence[str]) -> tuple[list[Case], list[str]]:
        """Those that the flags describe, and why any others cannot run."""
        done, lines = self._run([*flags, "--dry-run"])
        if not lines:
            raise TuneError(done.stderr.strip().removeprefix("wavemm-bench: "))
        cases, faults = [], []
        for yaml, it in zip(done.stdout.split("\n"), map(json.loads, lines), strict=False):
            if it["status"] != "ok":
                faults.append(it["message"])
                continue
            # A log's counts of calls would only slow the timing.
            cases.append(
                Case(it["name"], re.sub(r"(, (iters|cold_iters|call_count): \d+)+}$", "}", yaml))
            )
        return cases, faults

    def run(
        self, case: Case, plans: Sequence[str], flags: Sequence[str], timeout: float
    ) -> list[Result]:
        """The default's result, and then each plan's. None at all if the bench crashed or hung."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".yaml") as file:
            file.write(case.yaml + "\n")
            file.flush()
            chosen = [word for plan in plans for word in ("--plan", plan)]
            try:
                _, lines = self._run(
                    ["--yaml", file.name, "--driver", "wavemm", *self._where, *chosen, *flags],
                    timeout,
                )
            except subprocess.TimeoutExpired:
                return []
        return [_result(line) for line in lines]

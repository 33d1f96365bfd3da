"""Reads the bench's JSON lines."""

import json
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

MAX_FILE_MIB = 256

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Timed:
    """A driver's own choice for a case, which succeeded."""

    name: str
    driver: str
    device: str
    kind: str  # The inputs' type, or tf32.
    layout: str
    size: float  # The side of a cube with as many multiply-adds.
    us: float
    gflops: float
    intensity: float | None  # Operations for each byte.
    ratio: float | None
    calls: float | None
    plan: str

    @property
    def family(self) -> str:
        return self.name.split("/")[0] if "/" in self.name else self.kind


@dataclass(frozen=True)
class Refused:
    """A result that failed or is unsupported."""

    name: str
    driver: str
    status: str
    message: str


@dataclass
class Results:
    timed: list[Timed]
    refused: list[Refused]
    warnings: list[str]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In the order in which the keys first appear."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _text(line: dict[str, Any], key: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in str(line.get(key) or ""))


def _positive(line: dict[str, Any], key: str) -> float:
    value = line.get(key)
    if not isinstance(value, int | float) or not 1e-30 < value < 1e30:
        raise ValueError(f"{key} is {str(value)[:40]}, but must be a positive number")
    return float(value)


def _optional(line: dict[str, Any], key: str) -> float | None:
    return _positive(line, key) if line.get(key) else None


def _timed(line: dict[str, Any]) -> Timed:
    operations, moved = _optional(line, "operations"), _optional(line, "bytes")
    return Timed(
        name=_text(line, "name"),
        driver=_text(line, "driver"),
        device=_text(line, "device"),
        kind="tf32" if line.get("compute_type") == "tf32" else _text(line, "a_type"),
        layout=_text(line, "layout"),
        size=math.prod(_positive(line, key) for key in ("m", "n", "k", "batch_count")) ** (1 / 3),
        us=_positive(line, "us"),
        gflops=_positive(line, "gflops"),
        intensity=operations / moved if operations and moved else None,
        ratio=_optional(line, "ratio"),
        calls=_optional(line, "call_count"),
        plan=_text(line, "plan"),
    )


def _add(line: Any, results: Results) -> None:
    if not isinstance(line, dict) or not {"name", "driver", "status"} <= line.keys():
        raise ValueError("expected an object with name, driver and status")
    if line["status"] != "ok":
        cells = (_text(line, key) for key in ("name", "driver", "status", "message"))
        results.refused.append(Refused(*cells))
    elif line.get("default_plan", True) and line.get("us") is not None:
        results.timed.append(_timed(line))


def read(paths: Iterable[Path]) -> Results:
    """A broken line, such as the last of an interrupted run, costs only itself."""
    results = Results([], [], [])
    for path in paths:
        with path.open("rb") as file:
            data = file.read((MAX_FILE_MIB << 20) + 1)
        if len(data) > MAX_FILE_MIB << 20:
            raise ValueError(f"{path} is over the limit of {MAX_FILE_MIB} MiB")
        for number, text in enumerate(data.splitlines(), 1):
            try:
                if text.strip():
                    _add(json.loads(text), results)
            except json.JSONDecodeError as error:
                results.warnings.append(f"{path}:{number}: not JSON: {error.msg}")
            except (ValueError, RecursionError) as error:
                results.warnings.append(f"{path}:{number}: {error}")
    return results

"""The commands that the package installs."""

import importlib
import os
import sys
from pathlib import Path

BENCH = Path(__file__).parent / "bin" / "wavemm-bench"


def bench() -> None:
    # It takes its dialect from the name that it was called by.
    os.execv(BENCH, sys.argv)


def _run(command: str) -> int:
    try:
        return int(importlib.import_module(f"wavemm.{command}.cli").main())
    except ModuleNotFoundError as error:
        print(
            f"wavemm-{command}: {error.name} is missing: pip install 'wavemm[{command}]', or `make {command}` in a checkout",
            file=sys.stderr,
        )
        return 2


def report() -> int:
    return _run("report")


def tune() -> int:
    return _run("tune")

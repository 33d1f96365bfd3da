import importlib
import os
import re
from pathlib import Path

import pytest


def framework(name):
    """Skips for want of it, unless `make test-frameworks` has installed it."""
    required = os.environ.get("WAVEMM_REQUIRE_FRAMEWORKS") == "1" and name != "cupy"
    return importlib.import_module(name) if required else pytest.importorskip(name)


def run_example(page, number, **variables):
    """Runs one of a page's examples in Python, and returns its variables."""
    text = (Path(__file__).parents[2] / page).read_text()
    exec(re.findall(r"(?s)```python\n(.*?)```", text)[number], variables)  # noqa: S102
    return variables

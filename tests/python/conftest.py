import importlib
import os

import pytest


def framework(name):
    """Skips for want of it, unless `make test-frameworks` has installed it."""
    required = os.environ.get("WAVEMM_REQUIRE_FRAMEWORKS") == "1" and name != "cupy"
    return importlib.import_module(name) if required else pytest.importorskip(name)

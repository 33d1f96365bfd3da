"""The manual's shell examples, as far as they go with no GPU."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())


def commands(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


@pytest.fixture
def run(tmp_path):
    """Runs a command in a folder that looks like a checkout with its build."""
    for name in ("bench", "include", "samples", "suites"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(os.environ["WAVEMM_BUILD_DIR"])

    def in_checkout(command):
        done = subprocess.run(
            ["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done.stdout + done.stderr

    return in_checkout


def test_the_bench_understands_each_command(run, tmp_path):
    (tmp_path / "rocblas.log").write_text("rocblas-bench -f gemm -r f32_r -m 8 -n 8 -k 8\n")
    pages = (path.relative_to(ROOT) for path in (ROOT / "docs").glob("*.md"))
    found = [it for page in pages for it in commands(page) if "build/wavemm-bench " in it]
    assert len(found) > 10
    for command in found:
        if re.search("--info|--backend sim", command):
            run(command)
        else:
            # A peer's driver may not have been built.
            as_read = re.sub(
                r"--driver \S+|--compile-only.*?gfx\w+|--emit \S+|--json \S+", "", command
            )
            assert "- {name:" in run(f"{as_read} --dry-run")


def test_a_program_links_or_preloads_blas(run):
    compile_it, _, preloaded = commands("docs/blas.md")[:3]
    run(compile_it)
    assert "wavemm:" in run(f"mv a.out program && {preloaded}")


def test_a_kernel_builds_for_the_simulator(run, tmp_path):
    (tmp_path / "reverse.cpp").write_text(blocks("docs/sim.md", "cpp")[0])
    assert run(f"{commands('docs/sim.md')[1]} && ./reverse").startswith("7, ")

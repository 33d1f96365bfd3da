"""wavemm-tune, on the real bench and on one whose timings are made up."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from wavemm.commands import BENCH
from wavemm.tune.cli import main

SMALL = ["--backend", "cpu", "--sizes", "96,80,64", "--types", "f32"]


@pytest.fixture(autouse=True)
def output(tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEMM_TUNING_FILE", str(tmp_path / "tuning.json"))
    return tmp_path / "tuning.json"


@pytest.fixture
def pretence(tmp_path):
    program = tmp_path / "bench"
    program.write_text(
        f'#!/bin/sh\nexec {sys.executable} -S {Path(__file__).with_name("pretend_bench.py")} "$@"\n'
    )
    program.chmod(0o755)
    return program


def trials(output):
    lines = Path(f"{output}.trials").read_text().split("\n")[1:]
    return [json.loads(line)[1:] for line in lines]


def default_plan(*sizes):
    flags = ["--backend", "cpu", "--transA", "T", "-m", sizes[0], "-n", sizes[1], "-k", sizes[2]]
    done = subprocess.run(
        [BENCH, *flags, "--rounds", "1", "--json", "/dev/stderr"],
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stderr.splitlines()[1])["plan"]


def test_a_slow_stored_plan_is_replaced_with_no_rebuild(output, capsys):
    slow = "kernel=blocked tile_m=1 tile_n=1 tile_k=1 threads=1"
    cpu = subprocess.check_output([BENCH, "--info"], text=True).split("\n")[0]
    device = cpu.split("  ", 1)[1].split(" threads,")[0] + " units)"
    problem = "a=f32:k b=f32:k c=none d=f32:n math=0"
    entry = {
        "device": device,
        "problem": problem,
        "m": 96,
        "n": 80,
        "k": 64,
        "batches": 1,
        "plan": slow,
    }
    output.write_text(json.dumps({"version": 1, "entries": [entry]}))
    assert default_plan("80", "96", "64") == slow
    assert main([*SMALL, "--baselines", "kernel=none"]) == 0
    [stored] = json.loads(output.read_text())["entries"]
    assert stored["plan"] != slow and stored["plan"] in capsys.readouterr().out
    assert trials(output)[0] == ["kernel=none", None]


def test_the_search_drops_failures_finds_the_best_and_repeats(output, pretence, capsys):
    flags = ["--sizes", "8,8,8", "--budget", "60", "--timeout", "1"]
    assert main(flags, pretence) == 0
    first = trials(output)
    assert len({plan for plan, _ in first}) == 60
    assert [plan for plan, score in first if score is None] == [
        f"kernel=x a=1 b={b}" for b in (2, 3, 4)
    ]
    assert "a=9 b=7" in capsys.readouterr().out

    Path(f"{output}.trials").unlink()
    assert main([*flags[:2], "--budget", "24", "--timeout", "1"], pretence) == 0
    assert trials(output) == first[:24]
    assert main([*flags[:2], "--budget", "30"], pretence) == 0
    assert trials(output)[:24] == first[:24] and len({plan for plan, _ in trials(output)}) == 30


def test_an_interrupt_keeps_what_was_found(output, pretence, capsys):
    plans = ["kernel=x a=9 b=6"]
    assert main(["--sizes", "8,8,8", "--budget", "1", "--baselines", *plans], pretence) == 0
    capsys.readouterr()
    assert main(["--sizes", "8,8,8", "--baselines", "kernel=interrupt"], pretence) == 130
    assert plans[0] in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--gpu-arch", "gfx9999"], "no such device"), ([], "its version is 2")]
)
def test_refusals(output, flags, cause, capsys):
    text = "" if flags else '{"version": 2}'
    output.write_text(text)
    assert main([*SMALL, *flags]) == 2
    assert cause in capsys.readouterr().err and output.read_text() == text


def test_a_bad_case_does_not_stop_the_rest(tmp_path, capsys):
    cases = tmp_path / "cases.yaml"
    cases.write_text("- {m: -1}\n- {name: good, m: 8, n: 8, k: 8, bias_vector: 1, call_count: 9}\n")
    assert main(["--backend", "cpu", "--yaml", str(cases)]) == 1
    printed = capsys.readouterr()
    assert "cases.yaml:1" in printed.err and "good: " in printed.out

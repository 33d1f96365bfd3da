"""Stands in for wavemm-bench. Of its 144 plans, one is wrong, one crashes and one hangs."""

import json
import os
import signal
import sys
import time

flags = sys.argv[1:]
asked = [flags[i + 1] for i, flag in enumerate(flags) if flag == "--plan"]
listed = [f"kernel=x a={a} b={b}" for a in range(1, 13) for b in range(1, 13)]


def microseconds(plan):
    a, b = (int(word[2:]) for word in plan.split()[1:])
    return 10 + (a - 9) ** 2 + (b - 7) ** 2


def result(plan, is_default=False):
    wrong = plan == listed[1]
    saved = "--save_best" in flags and not is_default and plan == min(asked, key=microseconds)
    return {
        "name": "case",
        "plan": plan,
        "default_plan": is_default,
        "status": "failed" if wrong else "ok",
        "us": 1 if wrong else microseconds(plan),
        "saved": saved,
        "message": None,
    }


if "kernel=interrupt" in asked:
    os.kill(os.getppid(), signal.SIGINT)
    sys.exit(1)
if listed[2] in asked:
    os._exit(1)
if listed[3] in asked:
    time.sleep(60)
if "--info" in flags:
    print(
        f"cpu:0  Pretend (none, 1 threads, 1 GiB)\ntuning file: {os.environ['WAVEMM_TUNING_FILE']}"
    )
print("- {name: case}")
results = (
    [result(plan) for plan in listed]
    if "--list_solutions" in flags
    else [result(listed[0], True), *map(result, asked)]
)
with open(flags[-1], "w") as file:
    file.writelines(json.dumps(it) + "\n" for it in results)

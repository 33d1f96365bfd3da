"""The command."""

import argparse
import importlib.util
import sys
from pathlib import Path

from .results import Results, read

MOST_WARNINGS = 10
COULD_NOT_RUN = 2


def _say(message: str) -> None:
    print(f"wavemm-report: {message}", file=sys.stderr)


def _write(results: Results, folder: Path, extension: str) -> Path:
    # Here, so that a missing Matplotlib gets advice and not a traceback.
    from . import charts, page

    folder.mkdir(parents=True, exist_ok=True)
    pictures = {}
    for chart in (charts.ratios, charts.speed, charts.roofline, charts.worst):
        path = folder / f"{chart.__name__}.{extension}"
        if figure := chart(results.timed):
            figure.savefig(path, dpi=130)
            pictures[chart.__name__] = path.read_bytes()
    path = folder / "index.html"
    path.write_text(page.render(results, pictures, extension), encoding="utf-8", errors="replace")
    return path


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="wavemm-report",
        description="Writes a self-contained HTML page, and its charts, from wavemm-bench --json.",
    )
    parser.add_argument("results", nargs="+", type=Path, help="files of JSON lines")
    parser.add_argument(
        "-o", "--out", type=Path, metavar="DIR", help="[NAME-report, beside the first file]"
    )
    parser.add_argument(
        "--format", choices=["png", "svg"], default="png", help="of the charts [png]"
    )
    arguments = parser.parse_args()
    first = arguments.results[0]
    try:
        results = read(arguments.results)
        for warning in results.warnings[:MOST_WARNINGS]:
            _say(warning)
        if not results.timed and not results.refused:
            raise ValueError("found no timed result of wavemm-bench --json")
        if not importlib.util.find_spec("matplotlib"):
            raise ValueError("it needs Matplotlib: run 'make report', or 'pip install matplotlib'")
        folder = arguments.out or first.with_name(f"{first.stem}-report")
        print(_write(results, folder, arguments.format))
    except (OSError, ValueError) as error:
        _say(str(error))
        return COULD_NOT_RUN
    return 0

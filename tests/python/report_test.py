"""Runs wavemm-report, whose path is the first argument, as a user would."""

import base64
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPORT = sys.argv.pop(1)
HOSTILE = "<script>$\\nonsense{$/x"


def line(name, driver, us, **more):
    shape = {
        "m": 100,
        "n": 100,
        "k": 100,
        "batch_count": 1,
        "layout": "NT",
        "a_type": "f32",
    }
    figures = {"us": us, "gflops": 2000 / us, "operations": 2e6, "bytes": 1.2e5}
    return json.dumps({"name": name, "driver": driver, "status": "ok", **shape, **figures, **more})


class Report(unittest.TestCase):
    def run_on(self, lines, *flags):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        path = Path(scratch.name, "run.json")
        path.write_text("\r\n".join(lines), encoding="utf-8-sig")
        done = subprocess.run([REPORT, path, *flags], capture_output=True, text=True, check=False)
        return done, path.with_name("run-report")

    def test_an_interrupted_run_gives_a_page_with_its_charts_and_figures(self):
        done, folder = self.run_on(
            [
                line("a/good", "wavemm", 10, ratio=8, call_count=300),
                line("a/poor", "wavemm", 40, ratio=0.5, call_count=100),
                line("a/poor", "wavemm", 1, ratio=20, default_plan=False),
                line(HOSTILE, "wavemm", 10, ratio=1),
                line("b/x", "peer", 1, status="failed", message="<b>wrong"),
                line("a/cut", "wavemm", 5)[:30],
            ]
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("run.json:6: not JSON", done.stderr)
        page = (folder / "index.html").read_text()
        for chart in ("ratios", "speed", "roofline", "worst"):
            self.assertIn(base64.b64encode((folder / f"{chart}.png").read_bytes()).decode(), page)
        cells = page.replace(' class="number"', "").replace("</td><td>", "|")
        self.assertIn("a|wavemm|2|100|2|0.5<", cells)
        self.assertIn("wavemm|400|7<", cells)
        self.assertIn("&lt;b&gt;wrong", page)
        self.assertIn("&lt;script&gt;", page)
        self.assertNotIn("<script", page)

    def test_a_run_with_no_peer_has_no_ratios(self):
        done, folder = self.run_on([line("only", "wavemm", 10)], "--format", "svg")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual({it.stem for it in folder.glob("*.svg")}, {"speed", "roofline", "worst"})

    def test_a_file_with_no_results_is_refused(self):
        done, folder = self.run_on(["[1]", line("x", "wavemm", -1)])
        self.assertEqual(done.returncode, 2)
        self.assertIn("run.json:2: us is -1", done.stderr)
        self.assertFalse(folder.exists())


unittest.main()

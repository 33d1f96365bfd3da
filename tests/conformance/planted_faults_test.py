"""Plants a fault in a kernel, and expects the conformance suite to fail on the simulator.

The argument is the suite's program.
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUITE = sys.argv.pop(1)

# The simulator compiles in a folder that has a copy of the kernels.
COMPILER = """#!/bin/sh
if [ -f "$PLANTED_IN" ]; then cp "$(dirname "$0")/planted" "$PLANTED_IN"; fi
exec c++ "$@"
"""


class PlantedFaults(unittest.TestCase):
    def expect_caught(self, test, file, edits):
        text = (ROOT / file).read_text()
        for old, new in edits.items():
            self.assertIn(old, text)
            text = text.replace(old, new)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "planted").write_text(text)
            compiler = Path(folder, "compiler")
            compiler.write_text(COMPILER)
            compiler.chmod(0o755)
            variables = {
                "PLANTED_IN": file.removeprefix("include/"),
                "WAVEMM_SIM_CXX": str(compiler),
                "WAVEMM_CACHE_DIR": folder,
            }
            output = subprocess.run(
                [SUITE, f"--gtest_filter={test}"],
                env=os.environ | variables,
                capture_output=True,
                text=True,
                check=False,
            ).stdout
        self.assertIn("1 FAILED TEST", output)
        self.assertNotIn("could not compile", output)

    def test_a_dropped_k_tail(self):
        self.expect_caught(
            "Layouts.EdgesInMAndNAndK/sim_gfx1100",
            "kernels/tiled/register_loader.cuh",
            {"< depth": "+ 1 < depth"},
        )

    def test_a_missing_barrier(self):
        self.expect_caught(
            "Plans.EveryOneOnEdgeTiles/sim_gfx1100",
            "kernels/tiled/pipeline.cuh",
            {"b_in(stage)));\n      wave::synchronize_workgroup();": "b_in(stage)));"},
        )

    def test_c_read_at_beta_zero(self):
        self.expect_caught(
            "Scaling.BetaZeroNeverReadsC/sim_gfx942",
            "kernels/epilogue.cuh",
            {"output_.c.data != nullptr": "true", "output_.c": "output_.d"},
        )

    def test_a_32_bit_offset(self):
        if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") < 20 << 30:
            self.skipTest("needs 20 GiB")
        self.expect_caught(
            "SlowSim/SlowOffsets.Past32Bits/sim_gfx942",
            "kernels/common.hpp",
            {"0 : batch * batch_stride": "0 : int(batch * batch_stride)"},
        )

    def test_a_swapped_lane_map(self):
        self.expect_caught(
            "Numerics.SumsAreWide/sim_gfx1201",
            "include/wavemm/wave/isa/rdna4.hpp",
            {"lane / 16 % 2 * 8, lane % 16}": "(1 - lane / 16 % 2) * 8, lane % 16}"},
        )

    def test_hoppers_missing_waits(self):
        for file, wait in [
            ("consumer", "wgmma::wait<0>();"),
            ("consumer", "wgmma::wait<1>();"),
            ("writer", "ptx::await_stores<B::kBuffers - 1>();"),
            ("ring", "ptx::wait(empty_barrier(), lap_ ^ 1);"),
            ("ring", "ptx::wait(full_barrier(), lap_);"),
        ]:
            with self.subTest(wait):
                self.expect_caught(
                    "Hopper.TheLargestTileAddsC/sim_sm_90", f"kernels/hopper/{file}.cuh", {wait: ""}
                )


if __name__ == "__main__":
    unittest.main()

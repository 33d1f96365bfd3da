"""Netlib's own testers, with libwavemm_blas.so preloaded. They exit with 0 on wrong results."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

LIBRARY = os.environ["WAVEMM_BLAS"]
SYSTEM = Path("/usr/lib") / os.environ["WAVEMM_MULTIARCH"]
MPIRUN = shlex.split("mpirun -n 4 --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo")
MPI_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


class Preloaded(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def output_of(self, program, stdin=os.devnull, *, calls, launcher=()):
        """What it prints and leaves in its folder. Each process must have bound `calls` to wavemm."""
        for stale in [*self.folder.glob("bindings.*"), *self.folder.glob("*.out")]:
            stale.unlink()
        preloading = [
            f"LD_PRELOAD={LIBRARY}",
            "LD_DEBUG=bindings",
            "LD_DEBUG_OUTPUT=bindings",
        ]
        with open(stdin) as file:
            printed = subprocess.run(
                [*launcher, "env", *preloading, program],
                stdin=file,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=self.folder,
                env=os.environ | MPI_AS_ROOT,
                text=True,
                check=True,
            ).stdout
        logs = list(self.folder.glob("bindings.*"))
        self.assertEqual(len(logs), 4 if launcher else 1)
        for log in logs:
            providers = re.findall(rf" to (\S+) .* symbol `{calls}'", log.read_text())
            self.assertEqual(set(providers), {LIBRARY})
        return printed + "".join(path.read_text() for path in self.folder.glob("*.out"))


class Exports(unittest.TestCase):
    def test_they_are_gemm_and_gemv_alone(self):
        expected = {f"cblas_sbgemm{end}" for end in ("", "_64", "64_")}
        for letter in "sdcz":
            expected |= {
                f"{letter}{name}{end}" for name in ("gemm", "gemv") for end in ("_", "_64_")
            }
            for name in ("gemm", "gemv", "gemm_batch", "gemm_batch_strided"):
                expected |= {f"cblas_{letter}{name}{end}" for end in ("", "_64", "64_")}
        command = [
            "nm",
            "--dynamic",
            "--defined-only",
            "--format=just-symbols",
            LIBRARY,
        ]
        self.assertEqual(set(subprocess.check_output(command, text=True).split()), expected)


class SlowNetlib(Preloaded):
    def check(self, tester, settings, routine, symbol, passes):
        # Their sizes stop at 9. The largest that they take also reaches the planned products.
        text = (SYSTEM / "blas" / settings).read_text()
        larger = self.folder / "settings"
        larger.write_text(re.sub(r"(?m)^((?:\d+ +){5})9( +VALUES OF N)", r"\g<1>65\2", text))
        self.assertNotEqual(larger.read_text(), text)
        output = self.output_of(SYSTEM / "blas" / tester, larger, calls=symbol)
        self.assertNotRegex(output, r"FAIL|SUSPECT|\*\*\*\*\*")
        self.assertEqual(len(re.findall(rf"{routine} +PASSED", output)), passes, output)

    def test_levels_2_and_3_in_both_languages(self):
        for letter in "sdcz":
            for level, name in ((2, f"{letter}gemv"), (3, f"{letter}gemm")):
                with self.subTest(name):
                    self.check(
                        f"xblat{level}{letter}",
                        f"{letter}blat{level}.in",
                        name.upper(),
                        f"{name}_",
                        2,
                    )
                    self.check(
                        f"x{letter}cblat{level}",
                        f"{letter}in{level}",
                        f"cblas_{name}",
                        f"cblas_{name}",
                        3,
                    )


class SlowLapack(Preloaded):
    def test_linear_equations(self):
        output = self.output_of(
            SYSTEM / "lapack/xlintstd", SYSTEM / "lapack/dtest.in", calls="dgemm_"
        )
        self.assertNotRegex(output, r"(?i)failed|\*\*\*")
        self.assertGreater(output.count("passed the threshold"), 40)
        self.assertIn("End of tests", output)


class SlowScalapack(Preloaded):
    def test_pblas_level_3_on_four_ranks(self):
        testers = SYSTEM / "scalapack/openmpi-tests/PBLAS"
        for letter in "sdcz":
            with self.subTest(letter):
                shutil.copy(testers / f"P{letter.upper()}BLAS3TST.dat", self.folder)
                output = self.output_of(
                    testers / f"{letter}pb3tst", calls=f"{letter}gemm_", launcher=MPIRUN
                )
                # Each routine's total, passed, failed and skipped.
                rows = re.findall(r"\| +(P\w+) +(\d+) +(\d+) +(\d+) +(\d+)", output)
                self.assertIn(f"P{letter.upper()}GEMM", [row[0] for row in rows], output)
                for name, _, passed, failed, _ in rows:
                    self.assertGreater(int(passed), 0, name)
                    self.assertEqual(int(failed), 0, name)

    def test_the_sample(self):
        source = Path(__file__).parents[2] / "samples/pdgemm.c"
        program = self.folder / "pdgemm"
        subprocess.run(["mpicc", "-O2", source, "-o", program, "-lscalapack-openmpi"], check=True)
        self.assertIn(
            "every element is right",
            self.output_of(program, calls="dgemm_", launcher=MPIRUN),
        )


if __name__ == "__main__":
    unittest.main()

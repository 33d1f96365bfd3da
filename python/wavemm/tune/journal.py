"""The trials of earlier runs, so that the next goes on from them."""

import contextlib
import json
from pathlib import Path

from .bench import TuneError


class Journal:
    """Lines of JSON beside the tuning file. Deleting it loses only the time that they took."""

    def __init__(self, tuning_file: Path) -> None:
        self._path = tuning_file.with_name(tuning_file.name + ".trials")
        self._scores: dict[str, dict[str, float | None]] = {}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            lines = self._path.read_text(encoding="utf-8", errors="replace").splitlines()
        except OSError as error:
            raise TuneError(f"cannot write {self._path}: {error.strerror}") from error
        for line in lines:
            # A run that was killed may have left half a line.
            with contextlib.suppress(ValueError, TypeError):
                key, plan, score = json.loads(line)
                self.scores(key)[str(plan)] = None if score is None else float(score)

    def scores(self, key: str) -> dict[str, float | None]:
        """Each plan's time over the default's, or None if it failed."""
        return self._scores.setdefault(key, {})

    def add(self, key: str, plan: str, score: float | None) -> None:
        self.scores(key)[plan] = score
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([key, plan, score]))

"""Tunes one case."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .bench import Bench, Case, Result, TuneError
from .journal import Journal
from .search import Search

_BATCH = 12
_FINALISTS = 3
_QUICK = ("--verify", "--rounds", "5", "--replay_ms", "1")
_CAREFUL = ("--save_best", "--rounds", "25", "--replay_ms", "2")


@dataclass(frozen=True)
class Limits:
    trials: int
    seconds: float
    #: For one run of the bench.
    patience: float
    seed: int


@dataclass(frozen=True)
class Outcome:
    trials: int
    default: Result
    #: None if the default stays.
    winner: Result | None


class Session:
    def __init__(
        self, bench: Bench, journal: Journal, device: str, case: Case, limits: Limits
    ) -> None:
        self._bench, self._journal, self._case, self._limits = bench, journal, case, limits
        listed = bench.run(case, [], ["--list_solutions"], limits.patience)
        self._plans = [it.plan for it in listed if it.plan]
        if not self._plans:
            raise TuneError(listed[0].message if listed else "the bench could not list its plans")
        self._key = f"{device} {case.yaml}"

    def search(self, baselines: Sequence[str], advance: Callable[[int], object]) -> None:
        """Until the budget, which counts earlier runs' trials, or the time is spent."""
        deadline = time.monotonic() + self._limits.seconds
        scores = self._journal.scores(self._key)
        search = Search(self._plans, self._limits.seed)
        for plan, score in scores.items():
            search.tell(plan, score)
        first = [plan for plan in dict.fromkeys(baselines) if plan not in scores]
        while batch := first or search.ask(min(_BATCH, self._limits.trials - len(scores))):
            for plan, score in self._time(batch):
                self._journal.add(self._key, plan, score)
                search.tell(plan, score)
            advance(len(scores))
            first = []
            if time.monotonic() > deadline:
                return

    def _time(self, plans: Sequence[str]) -> list[tuple[str, float | None]]:
        results = self._bench.run(self._case, plans, _QUICK, self._limits.patience)
        default = results[0].microseconds if len(results) > len(plans) else None
        if default is not None:
            return [
                (plan, it.microseconds and it.microseconds / default)
                for plan, it in zip(plans, results[-len(plans) :], strict=True)
            ]
        if len(plans) > 1:
            # One of them took the rest down with it.
            half = len(plans) // 2
            return self._time(plans[:half]) + self._time(plans[half:])
        self._rematch([], _QUICK)
        return [(plans[0], None)]

    def _rematch(self, plans: Sequence[str], flags: Sequence[str]) -> list[Result]:
        results = self._bench.run(self._case, plans, flags, 5 * self._limits.patience)
        if not results or results[0].microseconds is None:
            raise TuneError(
                f"the default plan failed: {results[0].message if results else 'it crashed or hung'}"
            )
        return results

    def conclude(self) -> Outcome:
        """Times the best again beside the default. The bench saves one that is really faster."""
        scores = self._journal.scores(self._key)
        ranked = sorted((score, plan) for plan, score in scores.items() if score is not None)
        results = self._rematch([plan for _, plan in ranked[:_FINALISTS]], _CAREFUL)
        if unsaved := next((it for it in results if "tuning file" in it.message), None):
            raise TuneError(unsaved.message)
        return Outcome(len(scores), results[0], next((it for it in results if it.saved), None))

    @property
    def most_trials(self) -> int:
        return min(self._limits.trials, len(self._plans))

"""Chooses the next plans to try, by Optuna's multivariate TPE."""

import math
import warnings
from collections.abc import Sequence

import optuna

#: The first trials follow the library's own ranking, which is better than chance.
_RANKED_TRIALS = 12
#: The score of a plan that failed.
_FAILED = 100.0


def _fields(plan: str) -> dict[str, str]:
    return dict(word.partition("=")[::2] for word in plan.split())


class Search:
    """Over `plans`, the likeliest first. Each field is a dimension, and since few of their
    combinations are valid, a suggestion becomes the nearest plan that is still untried."""

    def __init__(self, plans: Sequence[str], seed: int) -> None:
        fields = {plan: _fields(plan) for plan in plans}
        names = sorted({name for it in fields.values() for name in it})
        values = {
            name: sorted({it.get(name, "0") for it in fields.values()}, key=lambda x: (len(x), x))
            for name in names
        }
        self._space: dict[str, optuna.distributions.BaseDistribution] = {
            name: optuna.distributions.CategoricalDistribution(range(len(choices)))
            if name == "kernel"
            else optuna.distributions.IntDistribution(0, len(choices) - 1)
            for name, choices in values.items()
        }
        self._sizes = {name: len(choices) for name, choices in values.items()}
        self._points = {
            plan: {name: values[name].index(it.get(name, "0")) for name in names}
            for plan, it in fields.items()
        }
        self._untried = list(self._points)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            sampler = optuna.samplers.TPESampler(n_startup_trials=0, multivariate=True, seed=seed)
        self._study = optuna.create_study(sampler=sampler)

    def tell(self, plan: str, score: float | None) -> None:
        if plan in self._untried:
            self._untried.remove(plan)
        if plan in self._points:
            self._study.add_trial(
                optuna.trial.create_trial(
                    params=self._points[plan],
                    distributions=self._space,
                    value=math.log(score or _FAILED),
                )
            )

    def ask(self, count: int) -> list[str]:
        """Fewer if few are left."""
        chosen = []
        for _ in range(min(count, len(self._untried))):
            is_early = len(self._points) - len(self._untried) < _RANKED_TRIALS
            plan = self._untried[0] if is_early else self._suggest()
            self._untried.remove(plan)
            chosen.append(plan)
        return chosen

    def _suggest(self) -> str:
        trial = self._study.ask(self._space)
        self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
        wanted = trial.params

        def distance(plan: str) -> float:
            gaps = {name: abs(at - wanted[name]) for name, at in self._points[plan].items()}
            return float(
                sum(
                    min(gap, 1) if name == "kernel" else gap / self._sizes[name]
                    for name, gap in gaps.items()
                )
            )

        return min(self._untried, key=distance)

"""Who stands in a table: a policy, or a method as the mean of its seeds. The best comes first."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from solitaire_agents.evaluation.figures import Figures, Side
from solitaire_agents.support.statistics import Estimate


class Contender(NamedTuple):
    title: str
    """A policy's name. A method's group, or else the folder of its runs."""
    results: Sequence[Figures]
    """One for each seed."""
    rate: Estimate
    gain: Estimate | None
    """Over the baseline, which has none."""
    p_value: float | None

    @property
    def is_method(self) -> bool:
        return len(self.results) > 1

    @property
    def name(self) -> str:
        if not self.is_method:
            return self.title
        mean = f"mean of {len(self.results)} {self.members}"
        return mean if self.title == self.members else f"{mean} ({self.title})"

    @property
    def members(self) -> str:
        """What a mean is over."""
        return members_of(self.results)


def members_of(results: Sequence[Figures]) -> str:
    """The people of a study stand together as the seeds of a method do."""
    return "people" if any(result["settings"].get("is_person") for result in results) else "seeds"


def policies_in(figures: Figures) -> list[Contender]:
    """Each policy on its own, in the order in which they were given."""
    comparisons = {each["policy"]: each for each in figures["comparisons"]}
    policies = []
    for result in figures["results"]:
        versus = comparisons.get(result["policy"])
        gain = Estimate(versus["difference"], *versus["ci95"]) if versus else None
        rate = Estimate(result["win_rate"], *result["ci95"])
        policies.append(Contender(result["policy"], [result], rate, gain, versus["p_value"] if versus else None))
    return policies


def contenders_in(figures: Figures) -> list[Contender]:
    """The methods, and the policies that belong to none."""
    seeds = {name for method in figures["recipes"] for name in method["policies"]}
    alone = [each for each in policies_in(figures) if each.name not in seeds]
    methods = [_method(figures, method) for method in figures["recipes"]]
    return sorted(methods + alone, key=lambda each: -each.rate.value)


def name_of_side(figures: Figures, side: Side) -> str:
    """In a sentence."""
    method = next((each for each in figures["recipes"] if each["policies"] == list(side)), None)
    return f"the {_method(figures, method).name}" if method else " and ".join(side)


def _method(figures: Figures, method: Figures) -> Contender:
    names = method["policies"]
    folder = os.path.commonprefix(names).rpartition("/")[0]  # noqa: RUF071 (they are names, not paths)
    shares_folder = any(each is not method and each["policies"][0].startswith(folder) for each in figures["recipes"])
    return Contender(
        title=method["group"] or (folder if folder and not shares_folder else f"{names[0]}, …"),
        results=[result for result in figures["results"] if result["policy"] in names],
        rate=Estimate(method["win_rate"], *method["ci95"]),
        gain=Estimate(method["difference"], *method["difference_ci95"]),
        p_value=None,
    )

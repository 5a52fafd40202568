"""The risk above which a patient is flagged."""

from typing import Annotated, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from fscore.arrays import Bools, Floats
from fscore.schema import Record

Share = Annotated[float, Field(gt=0, lt=1)]


class Aim(Record):
    """What a threshold should achieve on new patients. Give one of the three."""

    sensitivity: Share | None = None
    """The share of the cases to flag."""
    specificity: Share | None = None
    """The share of the others to clear."""
    flag_share: Share | None = None
    """The share of all patients to flag."""

    @model_validator(mode="after")
    def _one(self) -> Self:
        if sum(share is not None for _, share in self) != 1:
            raise ValueError("give one of sensitivity, specificity and flag_share")
        return self

    def threshold(self, risk: Floats, cases: Bools, weights: Floats) -> float | None:
        """From the risks of rows that their models had not seen, if any of them count."""
        if self.sensitivity:
            cut = _covering(-risk, weights * cases, self.sensitivity, beyond=0)
            return None if cut is None else abs(cut)
        if self.specificity:
            return _covering(risk, weights * ~cases, self.specificity, beyond=1)
        return _covering(risk, np.ones(len(risk)), 1 - (self.flag_share or 0), beyond=1)


def _form(given: object) -> str:
    return "aim" if isinstance(given, dict | Aim) else "risk"


Threshold = Annotated[
    Annotated[Share, Tag("risk")] | Annotated[Aim, Tag("aim")], Discriminator(_form)
]


def _covering(values: Floats, weights: Floats, share: float, beyond: float) -> float | None:
    """A cut with this share of the weight below it, and of new values like these.

    It lies halfway to the next value, so that equal values, as of k-NN, all stay on one side.
    """
    if not weights.any():
        return None
    order = np.argsort(values)
    order = order[weights[order] > 0]
    ascending, below = values[order], np.cumsum(weights[order])
    # n values make n + 1 spaces, and a new value is as likely to fall in any of them.
    wanted = share * (below[-1] + below[-1] / len(below)) - below[-1] / len(below)
    last = ascending[min(int(np.searchsorted(below, wanted)), len(below) - 1)]
    return float(last + ascending[ascending > last].min(initial=beyond)) / 2

"""The fewest patients on which to develop a model, by the criteria of Riley and colleagues.

The equations are those of Statistics in Medicine 2019, volume 38, pages 1262 (amounts) and 1276
(classes and times). Each function takes the candidates' number of parameters, and the R squared
that the model can be expected to reach on new patients.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri

SHRINKAGE = 0.9
OPTIMISM = 0.05
"""Of the R squared, as a share of the largest that it can be."""
MARGIN = 0.05
"""Of the overall risk."""
RELATIVE_MARGIN = 0.1
"""Of the mean amount."""
SPREAD_PATIENTS = 234
"""So many more patients than parameters give the residuals' spread to within 10%."""
ASSUMED_SHARE = 0.15
"""The share of the largest R squared to expect, when nothing says more."""
_Z = 1.96


class Needed(NamedTuple):
    r_squared: float
    """The one that was used. For an event it is Cox and Snell's."""
    criteria: dict[str, int]
    """The patients that each criterion asks for."""


def for_classes(parameters: int, prevalence: float, r_squared: float | None) -> Needed:
    entropy = -sum(share * math.log(share) for share in (prevalence, 1 - prevalence))
    overall = (_Z / MARGIN) ** 2 * prevalence * (1 - prevalence)
    return _for_events(parameters, r_squared, 1 - math.exp(-2 * entropy), overall)


def for_times(
    parameters: int, rate: float, follow_up: float, horizon: float, r_squared: float | None
) -> Needed:
    """`rate` is in events for each unit of time, and `follow_up` is the patients' mean."""
    events = rate * follow_up
    largest = 1 - math.exp(2 * events * (math.log(events) - 1))
    # The error of the cumulative hazard that moves the risk by the margin, on its wider side.
    allowed = float(np.logaddexp(0, math.log(MARGIN) + rate * horizon))
    overall = rate / follow_up * (_Z * horizon / allowed) ** 2
    return _for_events(parameters, r_squared, largest, overall)


def for_amounts(parameters: int, variation: float | None, r_squared: float | None) -> Needed:
    """`variation` is the standard deviation over the mean, if amounts cannot be negative."""
    r_squared = min(r_squared or ASSUMED_SHARE, 0.999)

    def keeps_enough(patients: int) -> bool:
        apparent = (r_squared * (patients - parameters - 1) + parameters) / (patients - 1)
        return 1 + (parameters - 2) / (patients * math.log(1 - apparent)) >= SHRINKAGE

    sizes = range(parameters + 2, 10**12)
    criteria = {
        "shrinkage": sizes[bisect_left(sizes, True, key=keeps_enough)],
        "optimism": 1 + parameters * (1 - r_squared) / OPTIMISM,
        "spread": SPREAD_PATIENTS + parameters,
    }
    if variation is not None:
        criteria["mean"] = (_Z * variation / RELATIVE_MARGIN) ** 2 * (1 - r_squared)
    return Needed(r_squared, _whole(criteria))


def r_squared_of_auc(auc: float, prevalence: float) -> float:
    """Cox and Snell's, if each class's log-odds are normal with one variance (Riley, 2021)."""
    apart = math.sqrt(2) * ndtri(min(auc, 0.9999))
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    gain = 0.0
    for share in (prevalence, 1 - prevalence):
        own_log_odds = math.log(share / (1 - share)) + apart**2 / 2 + apart * points
        likelihood = -np.average(np.logaddexp(0, -own_log_odds), weights=weights)
        gain += share * (likelihood - math.log(share))
    return 1 - math.exp(-2 * gain)


def r_squared_of_concordance(concordance: float, event_share: float) -> float:
    """Cox and Snell's, by way of Royston's D and the likelihood ratio that it implies."""
    d = 5.5 * (concordance - 0.5) + 10.26 * (concordance - 0.5) ** 3
    return float(1 - (1 + math.pi / 8 * d**2) ** -event_share)


def _for_events(parameters: int, r_squared: float | None, largest: float, overall: float) -> Needed:
    r_squared = min(r_squared or ASSUMED_SHARE * largest, 0.99 * min(largest, SHRINKAGE))

    def patients(shrinkage: float) -> float:
        return parameters / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage))

    optimism = patients(r_squared / (r_squared + OPTIMISM * largest))
    criteria = {"shrinkage": patients(SHRINKAGE), "optimism": optimism, "mean": overall}
    return Needed(r_squared, _whole(criteria))


def _whole(criteria: dict[str, float]) -> dict[str, int]:
    return {name: math.ceil(round(patients, 6)) for name, patients in criteria.items()}

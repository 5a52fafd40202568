"""Write a fitted logistic or additive model out in its columns' own units."""

from itertools import pairwise

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.cohort.encoding import GAP, MAX_LEVELS, Encoder
from fscore.cohort.features import Features
from fscore.models.fitted import FittedModel
from fscore.result import CategoricalTerm, CurveTerm, Effect, LogisticModel, NumericTerm, Term
from fscore.scoring.predictors.base import Equation

_LARGEST_LOG = 700


def write_out(
    fitted: FittedModel, panel: Features, classes: list[str], threshold: float | None
) -> LogisticModel | None:
    """Fold the scaling and the calibration into one set of coefficients, if there is one."""
    if (equation := _calibrated(fitted)) is None:
        return None
    encoder = fitted.encoder
    straight = np.bincount(equation.column)[equation.column] == 1
    slopes = np.zeros((len(classes) - 1, encoder.width))
    slopes[:, equation.column[straight]] = equation.weights[:, straight]
    slopes /= encoder.scale
    intercepts = equation.intercepts - slopes @ encoder.centre

    terms: list[Term] = []
    for name, (start, end) in zip(panel.kinds, pairwise(encoder.starts), strict=True):
        effects: dict[int, Floats] = {
            int(encoder.shows[column]): slopes[:, column] for column in range(start, end)
        }
        missing = _effect(effects.get(GAP, 0 * intercepts))
        if name in panel.levels:
            base = slopes[:, start] * (end - start > 1)
            term: Term = _categorical(name, panel.levels[name], effects, base)
        elif len(segments := np.flatnonzero(equation.column == start)) > 1:
            term, base = _curve(name, encoder, equation, segments, missing)
        else:
            term, base = _numeric(name, encoder, start, slopes[:, start], missing), 0 * intercepts
        intercepts += base
        terms.append(term.model_copy(update={"missing_values": [*panel.missing.get(name, [])]}))
    return LogisticModel(
        reference=classes[0],
        outcomes=classes[1:],
        intercepts=intercepts.tolist(),
        terms=terms,
        threshold=threshold,
    )


def _calibrated(fitted: FittedModel) -> Equation | None:
    """The log-odds of each later class against the first."""
    if (equation := fitted.predictor.equation()) is None:
        return None
    weights, intercepts = equation.weights, equation.intercepts
    if calibration := fitted.calibration:
        weights = calibration.slope * weights
        intercepts = calibration.slope * intercepts + calibration.offsets
    return equation._replace(
        weights=weights[1:] - weights[0], intercepts=intercepts[1:] - intercepts[0]
    )


def _numeric(
    name: str, encoder: Encoder, column: int, slope: Floats, missing: Effect
) -> NumericTerm:
    return NumericTerm(
        column=name,
        impute=encoder.typical[encoder.feature[column]],
        low=encoder.low[column],
        high=encoder.high[column],
        missing=missing,
        **dict(_effect(slope)),
    )


def _curve(
    name: str, encoder: Encoder, equation: Equation, segments: Ints, missing: Effect
) -> tuple[CurveTerm, Floats]:
    """The term, which is 0 at the median; and the log-odds there."""
    column, low, high = (part[segments] for part in equation[2:])
    centre, scale = encoder.centre[column[0]], encoder.scale[column[0]]
    median = encoder.typical[encoder.feature[column[0]]]
    knots = np.r_[low, high[-1]]
    points = np.r_[knots, (median - centre) / scale]
    heights = points[:, None].clip(low, high) @ equation.weights[:, segments].T
    # The knots were held in single precision, whose last digits would only puzzle a reader.
    values = np.round(centre + scale * knots, 5 - int(np.floor(np.log10(scale))))
    effects = [_effect(np.round(height - heights[-1], 6) + 0.0) for height in heights[:-1]]
    term = CurveTerm(
        column=name, impute=median, values=values.tolist(), effects=effects, missing=missing
    )
    return term, heights[-1]


def _categorical(
    name: str, levels: list[str], effects: dict[int, Floats], base: Floats
) -> CategoricalTerm:
    listed = [code for code in range(len(levels)) if code in effects or len(levels) <= MAX_LEVELS]
    return CategoricalTerm(
        column=name,
        levels={levels[code]: _effect(effects.get(code, 0) - base) for code in listed},
        missing=_effect(effects.get(GAP, 0) - base),
        other=_effect(0 - base),
    )


def _effect(coefficients: Floats) -> Effect:
    return Effect(
        coefficients=coefficients.tolist(),
        odds_ratios=[np.exp(value) if value < _LARGEST_LOG else None for value in coefficients],
    )

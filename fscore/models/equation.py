"""Write a fitted logistic model out in its columns' own units."""

from itertools import pairwise

import numpy as np

from fscore.arrays import Floats
from fscore.cohort.encoding import GAP, MAX_LEVELS, Encoder
from fscore.cohort.features import Features
from fscore.models.file import ModelFile
from fscore.result import CategoricalTerm, Effect, LogisticModel, NumericTerm

_LARGEST_LOG = 700


def write_out(file: ModelFile, panel: Features) -> LogisticModel | None:
    """Fold the scaling and the calibration into one set of coefficients, if there is one."""
    fitted, classes = file.fitted, file.outcome.classes
    if (weights := fitted.predictor.coefficients()) is None:
        return None
    encoder, weights = fitted.encoder, weights[1:] - weights[0]
    if calibration := fitted.calibration:
        weights = calibration.slope * weights
        weights[:, -1] += calibration.offsets[1:] - calibration.offsets[0]
    slopes = weights[:, :-1] / encoder.scale
    intercepts = weights[:, -1] - slopes @ encoder.centre

    terms: list[NumericTerm | CategoricalTerm] = []
    for name, (start, end) in zip(panel.kinds, pairwise(encoder.starts), strict=True):
        block = range(start, end)
        effects = {int(encoder.shows[column]): slopes[:, column] for column in block}
        if name in panel.levels:
            base = slopes[:, block[0]] * (len(block) > 1)
            intercepts += base
            term: NumericTerm | CategoricalTerm = _categorical(
                name, panel.levels[name], effects, base
            )
        else:
            term = _numeric(name, encoder, start, slopes[:, block[0]], effects.get(GAP))
        terms.append(term.model_copy(update={"missing_values": [*panel.missing.get(name, [])]}))
    return LogisticModel(
        reference=classes[0],
        outcomes=classes[1:],
        intercepts=intercepts.tolist(),
        terms=terms,
        threshold=file.threshold,
    )


def _numeric(
    name: str, encoder: Encoder, column: int, slope: Floats, gap: Floats | None
) -> NumericTerm:
    return NumericTerm(
        column=name,
        impute=encoder.typical[encoder.feature[column]],
        low=encoder.low[column],
        high=encoder.high[column],
        missing=_effect(0 * slope if gap is None else gap),
        **dict(_effect(slope)),
    )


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

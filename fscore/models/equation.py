"""Write a fitted logistic model out in its columns' own units."""

import numpy as np

from fscore.arrays import Floats
from fscore.cohort.encoding import GAP, MAX_LEVELS, Encoder
from fscore.cohort.features import Features
from fscore.models.fitting import PanelModel
from fscore.result import CategoricalTerm, Effect, LogisticModel, NumericTerm

_LARGEST_LOG = 700


def write_out(
    model: PanelModel, panel: Features, classes: list[str], threshold: float | None
) -> LogisticModel:
    """Fold the scaling and the calibration into one set of coefficients."""
    encoder, estimator = model.pipeline[0], model.pipeline[-1]
    weights = np.column_stack([estimator.coef_, estimator.intercept_])
    weights = weights if len(classes) == 2 else weights[1:] - weights[0]
    if model.calibration:
        weights = model.calibration.slope * weights
        weights[:, -1] += model.calibration.offsets[1:] - model.calibration.offsets[0]
    slopes = weights[:, :-1] / encoder.scale_
    intercepts = weights[:, -1] - slopes @ encoder.centre_

    terms: list[NumericTerm | CategoricalTerm] = []
    for feature, name in enumerate(panel.kinds):
        block = range(encoder.starts_[feature], encoder.starts_[feature + 1])
        effects = {int(encoder.shows_[column]): slopes[:, column] for column in block}
        if name in panel.levels:
            base = slopes[:, block[0]] * (len(block) > 1)
            intercepts += base
            term: NumericTerm | CategoricalTerm = _categorical(
                name, panel.levels[name], effects, base
            )
        else:
            term = _numeric(name, encoder, feature, slopes[:, block[0]], effects.get(GAP))
        terms.append(term.model_copy(update={"missing_values": [*panel.missing.get(name, [])]}))
    return LogisticModel(
        reference=classes[0],
        outcomes=classes[1:],
        intercepts=intercepts.tolist(),
        terms=terms,
        threshold=threshold,
    )


def _numeric(
    name: str, encoder: Encoder, feature: int, slope: Floats, gap: Floats | None
) -> NumericTerm:
    return NumericTerm(
        column=name,
        impute=encoder.impute_[feature],
        low=encoder.low_[encoder.starts_[feature]],
        high=encoder.high_[encoder.starts_[feature]],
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

"""How far each column moves a patient's prediction away from that of a typical patient."""

import numpy as np

from fscore.arrays import Floats
from fscore.models.fitted import FittedModel

MAX_COLUMNS = 200
"""A wider panel gets no contributions: nobody can read them, and their cost is quadratic."""


class Explainer:
    """Swaps the typical patient's values for this patient's, a column at a time.

    A column's contribution is the change that its swap makes, averaged over the panel's order and
    its reverse. That is its Shapley value if no more than two columns interact at once.
    """

    def __init__(self, model: FittedModel) -> None:
        self._model, encoder = model, model.encoder
        self._typical, self._features = encoder.typical_row, len(encoder.typical)
        swapped = encoder.feature < np.arange(self._features + 1)[:, None]
        self._swapped = np.concatenate([swapped, ~swapped])
        """Design columns that have the patient's value: ever more of them, and then ever fewer."""

    def explain(self, values: Floats) -> tuple[Floats, Floats]:
        """The typical prediction, and the contributions as rows by features by outputs."""
        model, (steps, width) = self._model, self._swapped.shape
        walks = np.empty((len(values), steps, len(model.priors)))
        chunk = max(1, model.rows_at_once // steps)
        for start in range(0, len(values), chunk):
            own = model.encoder.transform(values[start : start + chunk])
            mixed = np.where(self._swapped, own[:, None], self._typical)
            predictions = model.predict_encoded(mixed.reshape(len(own) * steps, width))
            walks[start : start + chunk] = predictions.reshape(len(own), steps, -1)
        middle = (walks[:, : steps // 2] - walks[:, steps // 2 :]) / 2
        return walks[:, 0], middle[:, 1:] - middle[:, :-1]

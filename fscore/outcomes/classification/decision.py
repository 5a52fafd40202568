"""From class probabilities to labels."""

from enum import Enum

import numpy as np

from fscore.arrays import Floats, Ints


class DecisionRule(Enum):
    """A tie goes to the commoner class, and a class with no training row is never chosen."""

    LIKELIEST = "The class with the highest probability."
    BALANCED = "The class whose probability most exceeds its prior, so a rare one counts as much."

    def weights(self, priors: Floats) -> tuple[Ints, Floats]:
        """The classes that can be chosen, commonest first, and the weight of each."""
        order = np.argsort(-priors, kind="stable")[: np.count_nonzero(priors)]
        balanced = self is DecisionRule.BALANCED
        return order, 1 / priors[order].astype(float) if balanced else np.ones(len(order))

    def decide(
        self, probabilities: Floats, priors: Floats, threshold: float | Floats | None = None
    ) -> Ints:
        """With two classes, a `threshold` on the risk takes the place of the rule."""
        if threshold is not None:
            return (probabilities[..., 1] > threshold).astype(np.intp)
        order, weights = self.weights(priors)
        labels: Ints = order[(probabilities.take(order, axis=-1) * weights).argmax(axis=-1)]
        return labels

    def threshold(self, priors: Floats) -> float:
        """With two classes, `decide` says positive above this risk and negative below it."""
        return float(priors[1]) if self is DecisionRule.BALANCED else 0.5

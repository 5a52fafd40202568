"""What the page needs to know of metrics and classifiers, beyond their schemas."""

from typing import get_args

from fscore.outcomes.classification.target import ClassTarget
from fscore.outcomes.regression.target import AmountTarget
from fscore.outcomes.survival.target import SurvivalTarget
from fscore.reports.formatting import BASELINES, METRICS
from fscore.scoring.learners import AnyLearner


def vocabulary() -> dict[str, object]:
    """Each task lists its default metric first."""
    learners = [kind() for kind in get_args(AnyLearner)]
    tasks = {
        target.task: {
            "metrics": target.metrics,
            "classifiers": [each.name for each in learners if target.task in each.tasks],
        }
        for target in (ClassTarget, AmountTarget, SurvivalTarget)
    }
    return {"metrics": METRICS, "baselines": BASELINES, "tasks": tasks}

"""The metrics that a job with classes can aim at."""

from dataclasses import dataclass
from functools import partial

from fscore.outcomes.classification import errors
from fscore.outcomes.classification.decision import DecisionRule
from fscore.outcomes.metric import Metric, MetricName


@dataclass(frozen=True, kw_only=True)
class ClassMetric(Metric):
    twin: str
    """The function of `sklearn.metrics` with the same meaning, which also takes weights."""
    of_labels: bool = False
    """It judges labels, and not probabilities."""
    rule: DecisionRule = DecisionRule.BALANCED
    """How a job with this metric turns probabilities into labels."""


METRICS: dict[MetricName, ClassMetric] = {
    metric.name: metric
    for metric in (
        ClassMetric(
            name="balanced_accuracy",
            title="Balanced accuracy",
            meaning="Share called correctly, averaged over the classes",
            judge=partial(errors.label_judge, errors.MEAN_RECALL, DecisionRule.BALANCED),
            twin="balanced_accuracy_score",
            of_labels=True,
            steady=True,
        ),
        ClassMetric(
            name="accuracy",
            title="Accuracy",
            meaning="Share of all rows called correctly",
            judge=partial(errors.label_judge, errors.ACCURACY, DecisionRule.LIKELIEST),
            twin="accuracy_score",
            of_labels=True,
            rule=DecisionRule.LIKELIEST,
            pooled=True,
        ),
        ClassMetric(
            name="roc_auc",
            title="ROC AUC",
            meaning="Chance that a case gets a higher risk than a non-case",
            judge=partial(errors.area_judge, errors.ROC_AREA),
            twin="roc_auc_score",
            steady=True,
        ),
        ClassMetric(
            name="average_precision",
            title="Average precision",
            meaning="Share of flagged rows that are cases, on average",
            judge=partial(errors.area_judge, errors.PRECISION_AREA),
            twin="average_precision_score",
            rewards_guessing=True,
            guides_search=True,
        ),
        ClassMetric(
            name="f1",
            title="F1",
            meaning="Harmonic mean of sensitivity and positive predictive value",
            judge=partial(errors.label_judge, errors.F1, DecisionRule.BALANCED),
            twin="f1_score",
            of_labels=True,
            rewards_guessing=True,
        ),
        ClassMetric(
            name="mcc",
            title="Matthews correlation",
            meaning="Agreement of calls with outcomes; 0 is chance",
            judge=partial(errors.label_judge, errors.MATTHEWS, DecisionRule.BALANCED),
            twin="matthews_corrcoef",
            of_labels=True,
            worst=-1,
        ),
        ClassMetric(
            name="brier",
            title="Brier score",
            meaning="Mean squared error of the risks; lower is better",
            judge=errors.brier_judge,
            twin="brier_score_loss",
            best=0,
            worst=1,
            pooled=True,
        ),
    )
}

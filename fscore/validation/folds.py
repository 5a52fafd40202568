"""Combine the outer folds into an estimate of the whole procedure."""

from collections.abc import Sequence

import numpy as np

from fscore.cohort.cohort import Cohort
from fscore.jobs.exports import risk_columns, rows_csv
from fscore.jobs.run_records import FoldOutput, Trial
from fscore.outcomes.classification.metrics import score_of
from fscore.outcomes.classification.performance import Predicted
from fscore.result import Baseline, Validation
from fscore.scoring.design import Split
from fscore.spec import Spec
from fscore.validation.performance import estimate, performance
from fscore.validation.stability import frequency, stability

ESTIMATES = (
    "The procedure, not this exact panel: each outer fold ran the whole search again on its own "
    "training rows, and was scored on rows that it had not seen."
)


class Folds:
    def __init__(
        self, cohort: Cohort, spec: Spec, splits: Sequence[Split], outputs: Sequence[FoldOutput]
    ) -> None:
        self._cohort, self._spec, self._splits, self._outputs = cohort, spec, splits, outputs
        self._runs = np.zeros((len(splits) // spec.outer_folds, len(cohort.training.y)), np.intp)
        """For each repeat, the run that scored each row."""
        for place, split in enumerate(splits):
            self._runs[place // spec.outer_folds, split.test] = place + 1
        self.predicted = self._pool([output.chosen for output in outputs])

    def validation(self, panel: list[str]) -> Validation:
        training, names = self._cohort.training, self._cohort.features.names
        masks = np.zeros((len(self._outputs), len(names)), dtype=bool)
        for mask, output in zip(masks, self._outputs, strict=True):
            mask[output.chosen.panel] = True
        chosen = frequency(masks, names)
        return Validation(
            **dict(performance(self.predicted, training, self._cohort, self._spec)),
            estimates=ESTIMATES,
            folds=self._spec.outer_folds,
            repeats=len(self._runs),
            n_features=masks.sum(axis=1).mean(),
            baselines={name: self._baseline(name) for name in self._outputs[0].baselines},
            stability=stability(masks),
            frequency=chosen | {name: 0 for name in panel if name not in chosen},
        )

    def score_at(self, size: int) -> float:
        """The folds' mean score, each with its best panel that fits `size`, or its smallest."""
        outer = [
            front[max((held for held in front if held <= size), default=min(front))]
            for front in (output.front for output in self._outputs)
        ]
        return score_of(self._spec.metric, float(np.mean(outer)))

    def predictions(self) -> bytes:
        """A line per row. Later repeats add their columns again, ending in `_repeat2` and so on."""
        training, classes = self._cohort.training, self._cohort.classes
        columns = {"outcome": np.array(classes)[training.y]}
        repeats = zip(self._runs, self.predicted.risks, self.predicted.labels, strict=True)
        for repeat, (runs, risks, labels) in enumerate(repeats, 1):
            suffix = f"_repeat{repeat}" if repeat > 1 else ""
            own = {"fold": runs, **risk_columns(risks, labels, classes)}
            columns |= {name + suffix: column for name, column in own.items()}
        return rows_csv(training.table, training.rows, self._cohort.group, columns)

    def _baseline(self, name: str) -> Baseline:
        trials = [output.baselines[name] for output in self._outputs]
        size = np.mean([len(trial.panel) for trial in trials])
        return Baseline(**dict(estimate(self._pool(trials))), n_features=size)

    def _pool(self, trials: Sequence[Trial]) -> Predicted:
        training, priors = self._cohort.training, self._cohort.priors
        risks = np.empty((*self._runs.shape, len(priors)))
        for place, (split, trial) in enumerate(zip(self._splits, trials, strict=True)):
            risks[place // self._spec.outer_folds, split.test] = trial.risks(len(priors))
        patients = len(np.unique(training.groups))
        return Predicted(risks, training.y, training.groups, priors, self._spec.metric, patients)

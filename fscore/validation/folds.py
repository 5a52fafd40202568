"""Combine the outer folds into an estimate of the whole procedure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict

from fscore.arrays import Bools, Floats
from fscore.cohort.cohort import Cohort
from fscore.outcomes.assessment import Assessment
from fscore.result import Baseline, Result, Validation
from fscore.schema import Record
from fscore.scoring.design import Split
from fscore.spec import Spec
from fscore.validation.intervals import Jackknife
from fscore.validation.performance import estimate, performance_of, subgroups_of
from fscore.validation.sites import Sites
from fscore.validation.stability import frequency, stability

EQUATION = "additive"
"""The baseline that shows what is lost by using an equation of the same panel."""
ESTIMATES = (
    "The procedure, not this exact panel: each outer fold ran the whole search again on its own "
    "training rows, and was scored on rows that it had not seen."
)

ESTIMATES_EMPTY = "The prediction that uses no columns, since the panel is empty."


class PanelPredictions(Record):
    """A procedure's panel, and its predictions for rows that it has not seen."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    panel: list[int]
    packed: bytes
    """Little-endian float64, rows by outputs."""
    threshold: float | None
    """None follows the metric's own rule."""

    @classmethod
    def of(cls, mask: Bools, predictions: Floats, threshold: float | None) -> Self:
        packed = predictions.astype("<f8").tobytes()
        return cls(panel=np.flatnonzero(mask).tolist(), packed=packed, threshold=threshold)

    def predictions(self, outputs: int) -> Floats:
        return np.frombuffer(self.packed, "<f8").reshape(-1, outputs)


class FoldOutput(Record):
    """Of the run on one outer fold's training rows."""

    chosen: PanelPredictions
    baselines: dict[str, PanelPredictions]
    front: dict[int, float]
    """The outer error of the fold's best panel of each size."""
    losses: dict[int, float]
    """For each feature of the fold's panel, the discrimination that is lost without it."""
    empty: PanelPredictions | None = None
    """With no columns, if the method may end with none."""

    def of_empty_panel(self) -> Self:
        """What other folds found says nothing of a final model that has no columns."""
        baselines = {name: own for name, own in self.baselines.items() if name != EQUATION}
        return self.updated(chosen=self.empty or self.chosen, baselines=baselines, losses={})


class Folds:
    def __init__(
        self,
        cohort: Cohort,
        spec: Spec,
        splits: Sequence[Split],
        outputs: Sequence[FoldOutput],
        sites: Sites | None,
    ) -> None:
        self._cohort, self._spec, self._splits, self._outputs = cohort, spec, splits, outputs
        self._sites, self._folds = sites, len(splits) // (spec.repeats or 1)
        self._runs = np.zeros((spec.repeats or 1, len(cohort.training.y)), np.intp)
        """For each repeat, the run that scored each row."""
        for place, split in enumerate(splits):
            self._runs[place // self._folds, split.test] = place + 1
        self.assessment = self._pool([output.chosen for output in outputs])

    def validation(self, result: Result) -> Validation:
        training, names = self._cohort.training, self._cohort.features.names
        masks = np.zeros((len(self._outputs), len(names)), dtype=bool)
        for mask, output in zip(masks, self._outputs, strict=True):
            mask[output.chosen.panel] = True
        chosen = frequency(masks, names)
        baselines = [
            name for name in self._outputs[0].baselines if not result.model or name != EQUATION
        ]
        jackknife, rules = Jackknife(self.assessment), self._cohort.rules(self._spec)
        return Validation(
            **dict(performance_of(training.table, training.rows, jackknife, rules)),
            estimates=ESTIMATES if result.features else ESTIMATES_EMPTY,
            folds=self._folds,
            repeats=len(self._runs),
            n_features=masks.sum(axis=1).mean(),
            baselines={name: self._baseline(name, jackknife) for name in baselines},
            stability=stability(masks),
            frequency=chosen | {name: 0 for name in result.features if name not in chosen},
            importance=self._importance(),
            sites=list(subgroups_of(self.assessment, *self._sites)) if self._sites else [],
        )

    def score_at(self, size: int) -> float:
        """The folds' mean score, each with its best panel that fits `size`, or its smallest."""
        rows = [len(split.test) for split in self._splits]
        outer = [
            front[max((held for held in front if held <= size), default=min(front))]
            for front in (output.front for output in self._outputs)
        ]
        return self.assessment.metric.score(float(np.average(outer, weights=rows)))

    def columns(self) -> dict[str, Any]:
        """For export. Later repeats add their columns again, ending in `_repeat2` and so on."""
        outcome, assessment = self._cohort.outcome, self.assessment
        columns = outcome.observed_columns(assessment.y)
        for repeat, (runs, own) in enumerate(zip(self._runs, assessment.predictions, strict=True)):
            suffix = f"_repeat{repeat + 1}" if repeat else ""
            cuts = None if assessment.thresholds is None else assessment.thresholds[repeat]
            shown = outcome.predicted_columns(own, assessment.priors, assessment.metric.name, cuts)
            columns |= {name + suffix: column for name, column in ({"fold": runs} | shown).items()}
        return columns

    def _baseline(self, name: str, panel: Jackknife) -> Baseline:
        folds = [output.baselines[name] for output in self._outputs]
        metrics = dict.fromkeys([self.assessment.metric, self.assessment.discrimination])
        own = Jackknife(self._pool(folds), metrics)
        gaps = {metric.name: panel.difference(own, metric) for metric in metrics}
        return Baseline(
            **dict(estimate(own)),
            n_features=np.mean([len(fold.panel) for fold in folds]),
            differences={name: gap for name, gap in gaps.items() if gap},
        )

    def _importance(self) -> dict[str, float]:
        found, names = defaultdict(list), self._cohort.features.names
        for split, output in zip(self._splits, self._outputs, strict=True):
            for feature, loss in output.losses.items():
                found[names[feature]].append((loss, len(split.test)))
        means = {
            name: float(np.average([loss for loss, _ in own], weights=[rows for _, rows in own]))
            for name, own in found.items()
        }
        return dict(sorted(means.items(), key=lambda item: -item[1]))

    def _pool(self, folds: Sequence[PanelPredictions]) -> Assessment:
        cohort, outputs = self._cohort, self._cohort.outcome.outputs
        pooled = np.empty((*self._runs.shape, outputs))
        for place, (split, fold) in enumerate(zip(self._splits, folds, strict=True)):
            pooled[place // self._folds, split.test] = fold.predictions(outputs)
        cuts = np.array([fold.threshold for fold in folds], float)
        return replace(
            cohort.assess(cohort.training, pooled, self._spec.metric),
            crossed=len(np.unique(cohort.training.groups)),
            thresholds=None if np.isnan(cuts).any() else cuts[self._runs - 1],
            sites=self._sites.codes if self._sites else None,
        )

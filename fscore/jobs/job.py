"""A job as runs: the final one on all rows, and one for each outer fold."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import cross_splits, sample
from fscore.jobs.plan import Combined, Report, versions
from fscore.jobs.run_records import FinalOutput, FoldOutput, Trial
from fscore.jobs.spec_checks import check, check_patients
from fscore.methods.search import Selection, search
from fscore.models.equation import write_out
from fscore.models.fitting import PanelModel, fit_model
from fscore.outcomes.classification.calibration import restate
from fscore.outcomes.classification.metrics import errors, score_of, threshold
from fscore.outcomes.classification.performance import Predicted
from fscore.result import FrontPanel, Provenance, Result, Rows, UsedClassifier
from fscore.scoring.design import Split
from fscore.scoring.learners import Logistic
from fscore.spec import Filter, Spec
from fscore.tables.table import Table
from fscore.threads import single_threaded
from fscore.validation.cohort_notes import by_severity, cohort_notes, new_table_notes
from fscore.validation.folds import Folds
from fscore.validation.gaps import gap_notes
from fscore.validation.leaks import find_leaks, substitutes
from fscore.validation.performance import performance
from fscore.validation.verdicts import holdout_notes, validation_notes

# Each use of the seed has a stream of its own, so that no run depends on another.
_OUTER, _SEARCH, _MODEL, _BASELINE = range(4)
_NOT_REPORTED_AS_IS = {"searched", "front", "notes", "classifier", "holdout", "easy"}


class JobPlan:
    """Follows `fscore.jobs.plan.Plan`. Without `inspect`, nothing is inferred from the values."""

    def __init__(
        self, spec: Spec, table: Table, holdout: Table | None = None, *, inspect: bool = True
    ) -> None:
        self.spec = spec = check(spec, table.profile, holdout.profile if holdout else None)
        self.cohort = Cohort(
            spec,
            table,
            spec.holdout,
            holdout,
            described=[*spec.subgroups, *spec.compare],
            link_rows=inspect,
            check_values=inspect,
        )
        self._hashes = table.profile.sha256, holdout.profile.sha256 if holdout else None
        y, groups = self.cohort.training.y, self.cohort.training.groups
        check_patients(len(np.unique(groups)), spec)
        self._everyone = np.arange(len(y))
        self._splits = [
            split
            for repeat in range((spec.repeats or 1) if spec.outer_folds else 0)
            for split in cross_splits(y, groups, spec.outer_folds, self._rng(_OUTER, repeat))
        ]

    @property
    def labels(self) -> list[str]:
        return self.spec.labels

    @cached_property
    def threshold(self) -> float | None:
        binary = len(self.cohort.classes) == 2
        return threshold(self.spec.metric, self.cohort.priors) if binary else None

    def run(self, index: int, report: Report, threads: int = 1) -> bytes:
        train = self._splits[index - 1].train if index else self._everyone
        with single_threaded():
            found = search(
                self.cohort, self.spec, train, self._rng(_SEARCH, index), report, threads
            )
            output = self._fold(index, found, threads) if index else self._final(found)
        return output.model_dump_json().encode()

    def combine(self, outputs: Sequence[bytes]) -> Combined[Result]:
        spec, cohort = self.spec, self.cohort
        final = FinalOutput.model_validate_json(outputs[0])
        notes = [
            *final.notes,
            *cohort_notes(cohort, spec, final.searched, final.classifier.fit_rows),
        ]
        validation, validated, holdout, front, rows = None, None, None, final.front, None
        if self._splits:
            folds = Folds(
                cohort, spec, self._splits, [*map(FoldOutput.model_validate_json, outputs[1:])]
            )
            with single_threaded():
                validation, validated = folds.validation(final.features), folds.predicted
                notes[:0] = validation_notes(validation, validated, final.features, final.easy)
            front = [p.model_copy(update={"score": folds.score_at(p.size)}) for p in front]
            rows = folds.predictions()
        if (held := cohort.held) and final.holdout:
            risks = final.holdout.risks(len(cohort.classes))[None]
            predicted = Predicted(risks, held.y, held.groups, cohort.priors, spec.metric)
            with single_threaded():
                holdout = performance(predicted, held, cohort, spec)
                notes += holdout_notes(holdout, predicted, validated)
        mask = self.mask(final.features)
        # A classifier object does not survive JSON, so the spec's own is reported.
        classifier = spec.classifier if final.classifier.name == "custom" else final.classifier
        costs = {cohort.header.find(name, "costs").name: cost for name, cost in spec.costs.items()}
        result = Result(
            **{name: value for name, value in final if name not in _NOT_REPORTED_AS_IS},
            candidates=cohort.features.names,
            mask=mask.tolist(),
            cost=sum(costs.get(name, 0) for name in final.features) if costs else None,
            metric=spec.metric,
            classes=dict(zip(cohort.classes, np.bincount(cohort.training.y).tolist(), strict=True)),
            class_values=cohort.class_values,
            positive_class=None if self.threshold is None else cohort.classes[1],
            threshold=self.threshold,
            validation=validation,
            holdout=holdout,
            front=front,
            classifier=classifier,
            group=cohort.group,
            rows=self._rows(final.searched),
            left_out=cohort.left_out,
            missing_values=cohort.missing_values,
            notes=by_severity(notes),
            provenance=Provenance(
                sha256=self._hashes[0],
                holdout_sha256=self._hashes[1],
                spec=spec,
                versions=versions(),
            ),
        )
        return Combined(result, rows)

    def mask(self, features: list[str]) -> Bools:
        chosen = set(features)
        return np.array([name in chosen for name in self.cohort.features.kinds])

    def final_model(self, mask: Bools, classifier: UsedClassifier) -> PanelModel:
        """The same model every time, so that it never has to be stored."""
        with single_threaded():
            return fit_model(self.cohort, self._everyone, mask, classifier, self._rng(_MODEL, 0))

    def _rng(self, stream: int, index: int) -> Generator:
        return np.random.default_rng([self.spec.seed, stream, index])

    def _names(self, mask: Bools) -> list[str]:
        return list(compress(self.cohort.features.kinds, mask.tolist()))

    def _final(self, found: Selection) -> FinalOutput:
        spec, cohort, mask = self.spec, self.cohort, found.chosen.mask
        leaks = find_leaks(cohort, found)
        notes, equation, holdout = [*leaks.notes, *gap_notes(cohort, mask)], None, None
        logistic, held = isinstance(found.classifier, Logistic), cohort.held
        if logistic or held:
            model, panel = self.final_model(mask, found.classifier), cohort.features.keep(mask)
        if logistic:
            equation = write_out(model, panel, cohort.classes, self.threshold)
        if held:
            holdout = Trial.of(mask, model.risks(held.values[:, mask]))
            notes += new_table_notes(held.table, panel) if self._hashes[1] else []
        return FinalOutput(
            features=self._names(mask),
            fitness=found.chosen.fitness,
            search_score=score_of(spec.metric, found.chosen.error),
            evaluations=found.evaluations,
            scored=found.scored,
            stopped_by=found.stopped_by,
            classifier=found.classifier,
            searched=len(found.rows),
            front=[
                FrontPanel(
                    size=np.count_nonzero(panel.mask),
                    features=self._names(panel.mask),
                    search_score=score_of(spec.metric, panel.error),
                    score=None,
                )
                for panel in found.front
            ],
            substitutes=substitutes(found.design, mask, cohort.features.names),
            model=equation,
            holdout=holdout,
            notes=notes,
            easy=leaks.easy,
        )

    def _fold(self, index: int, found: Selection, threads: int) -> FoldOutput:
        cohort, (train, test) = self.cohort, self._splits[index - 1]

        def trial(mask: Bools) -> Trial:
            model = fit_model(cohort, train, mask, found.classifier, self._rng(_MODEL, index))
            risks = model.risks(cohort.training.values[np.ix_(test, mask)])
            return Trial.of(mask, restate(risks, model.priors, cohort.priors))

        ranked = found
        if not isinstance(self.spec.algorithm, Filter):
            simpler = {"algorithm": Filter(), "classifier": found.classifier}
            settings = self.spec.model_copy(
                update=simpler | {"max_evaluations": None, "patience": None}
            )
            ranked = search(cohort, settings, train, self._rng(_SEARCH, index), threads=threads)
        return FoldOutput(
            chosen=trial(found.chosen.mask),
            baselines={
                "all_features": trial(np.ones_like(found.chosen.mask)),
                "filter": trial(ranked.chosen.mask),
            },
            front=self._outer_front(found, test, self._rng(_BASELINE, index)),
        )

    def _outer_front(self, found: Selection, test: Ints, rng: Generator) -> dict[int, float]:
        """A front has dozens of panels, so the search's own scorer fits them."""
        train = found.rows[: self.spec.search_rows or found.classifier.search_rows]
        test = sample(test, self.cohort.training.y, found.classifier.search_rows, rng)
        design = self.cohort.design(train, test)
        split = Split(np.arange(len(train)), len(train) + np.arange(len(test)))
        masks = np.array([panel.mask for panel in found.front])
        risks = found.classifier.scorer(design, [split], int(rng.integers(2**32)))(masks)
        outer = errors(self.spec.metric, risks, design.y[split.test], found.design.priors)
        return dict(zip(masks.sum(axis=1).tolist(), outer.tolist(), strict=True))

    def _rows(self, searched: int) -> Rows:
        cohort, flow = self.cohort, self.cohort.flow
        return Rows(
            total=cohort.training.table.profile.rows,
            used=len(self._everyone),
            dropped=flow.dropped,
            unlabelled=flow.unlabelled,
            unidentified=flow.unidentified,
            held_out=len(cohort.held.y) if cohort.held else 0,
            shared_with_holdout=flow.shared_with_holdout,
            copied=flow.copied,
            searched=searched,
        )

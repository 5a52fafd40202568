"""A job as runs: the final one on all rows, and one for each outer fold."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.panel_limits import column_costs
from fscore.cohort.splits import cross_splits, sample
from fscore.jobs.exports import identified_rows, stacked_csv
from fscore.jobs.plan import Combined, versions
from fscore.jobs.spec_checks import check, check_patients
from fscore.methods.search import Selection, search
from fscore.models.assembly import assemble, verdict
from fscore.models.equation import write_out
from fscore.models.file import ModelFile, write_document
from fscore.models.fitting import fit_model
from fscore.models.inputs.drift import shift_notes
from fscore.models.model import Model
from fscore.notes import by_severity
from fscore.result import FrontPanel, OnIteration, Provenance, Result, Rows
from fscore.schema import Record
from fscore.scoring.design import Split
from fscore.scoring.learners import Learner
from fscore.spec import Filter, Spec
from fscore.tables.table import Table
from fscore.threads import single_threaded
from fscore.validation.cohort_notes import cohort_notes, new_table_notes, search_notes
from fscore.validation.folds import FoldOutput, Folds, PanelPredictions
from fscore.validation.gaps import gap_notes
from fscore.validation.leaks import find_leaks
from fscore.validation.performance import performance
from fscore.validation.substitutes import substitutes
from fscore.validation.verdicts import holdout_notes, validation_notes

# Each use of the seed has a stream of its own, so that no run depends on another.
_OUTER, _SEARCH, _MODEL, _BASELINE = range(4)


MAX_STORED_MODEL_BYTES = 2**29
"""Both databases cap a value at 1 GB. A larger model is fitted again when it is needed."""


class FinalOutput(Record):
    """Of the run on all rows."""

    result: Result
    """Without the validation and the hold-out's performance."""
    model: ModelFile | None
    holdout: PanelPredictions | None
    easy: bool
    """As in `Leaks`."""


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
        strata, groups = self.cohort.training.strata, self.cohort.training.groups
        check_patients(len(np.unique(groups)), spec)
        self._everyone = np.arange(len(strata))
        self._splits = [
            split
            for repeat in range((spec.repeats or 1) if spec.outer_folds else 0)
            for split in cross_splits(strata, groups, spec.outer_folds, self._rng(_OUTER, repeat))
        ]

    @property
    def labels(self) -> list[str]:
        return self.spec.labels

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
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
        result, notes, validated, rows = final.result, final.result.notes, None, []
        with single_threaded():
            if self._splits:
                fold_outputs = [*map(FoldOutput.model_validate_json, outputs[1:])]
                folds = Folds(cohort, spec, self._splits, fold_outputs)
                validation, validated = folds.validation(result.features), folds.assessment
                notes[:0] = validation_notes(validation, validated, result.features, final.easy)
                front = [p.updated(score=folds.score_at(p.size)) for p in result.front]
                result = result.updated(validation=validation, front=front)
                rows.append(identified_rows(cohort.training, cohort.group, folds.columns()))
            if cohort.held and final.holdout:
                predictions = final.holdout.predictions(cohort.outcome.outputs)
                held = cohort.assess(cohort.held, predictions[None], spec.metric)
                holdout = performance(held, cohort.held, cohort, spec)
                notes += holdout_notes(holdout, held, validated)
                result = result.updated(holdout=holdout)
                columns = cohort.outcome.observed_columns(held.y) | {"fold": "holdout"}
                columns |= cohort.outcome.predicted_columns(predictions, held.priors, spec.metric)
                rows.append(identified_rows(cohort.held, cohort.group, columns))
        # A classifier object does not survive JSON, so the spec's own is reported.
        classifier = spec.classifier if result.classifier.name == "custom" else result.classifier
        provenance = result.provenance.updated(spec=spec)
        result = result.updated(
            notes=by_severity(notes), classifier=classifier, provenance=provenance
        )
        model = write_document(final.model.updated(**verdict(result))) if final.model else None
        return Combined(result, stacked_csv(rows) if rows else None, model)

    def fit_final(self, result: Result, learner: Learner) -> ModelFile:
        """The model of the result's panel, on all training rows. It is the same every time."""
        mask = np.isin(self.cohort.features.names, result.features)
        with single_threaded():
            fitted = fit_model(self.cohort, self._everyone, mask, learner, self._rng(_MODEL, 0))
            return assemble(self.cohort, result, mask, fitted)

    def model(self, combined: Combined[Result]) -> Model:
        """The job's model, with its result."""
        result = combined.result
        if combined.model:
            model = Model.from_json(combined.model, max_bytes=None)
        else:
            model = Model(self.fit_final(result, result.classifier))
        model.result = result
        return model

    def _rng(self, stream: int, index: int) -> Generator:
        return np.random.default_rng([self.spec.seed, stream, index])

    def _names(self, mask: Bools) -> list[str]:
        return list(compress(self.cohort.features.kinds, mask.tolist()))

    def _final(self, found: Selection) -> FinalOutput:
        spec, cohort, mask, learner = self.spec, self.cohort, found.chosen.mask, found.classifier
        training, held, features = cohort.training, cohort.held, self._names(mask)
        metric = cohort.outcome.metrics[spec.metric]
        summary = cohort.outcome.summary(training.table, training.rows, training.y)
        threshold = cohort.outcome.threshold(cohort.priors, spec.metric)
        leaks = find_leaks(cohort, found)
        notes, panel = [*leaks.notes, *gap_notes(cohort, mask)], cohort.features.keep(mask)
        notes += search_notes(cohort, spec)
        if held and self._hashes[1]:
            notes += new_table_notes(held.table, panel)
        result = Result(
            features=features,
            candidates=cohort.features.names,
            mask=mask.tolist(),
            cost=sum(column_costs(spec, cohort.header, features)) if spec.costs else None,
            metric=spec.metric,
            fitness=found.chosen.fitness,
            search_score=metric.score(found.chosen.error),
            evaluations=found.evaluations,
            scored=found.scored,
            stopped_by=found.stopped_by,
            **summary,
            threshold=threshold,
            validation=None,
            holdout=None,
            front=[
                FrontPanel(
                    size=np.count_nonzero(panel.mask),
                    features=self._names(panel.mask),
                    search_score=metric.score(panel.error),
                    score=None,
                )
                for panel in found.front
            ],
            substitutes=substitutes(found.design, mask, cohort.features.names),
            classifier=learner,
            model=None,
            group=cohort.group,
            rows=self._rows(len(found.rows)),
            left_out=cohort.left_out,
            missing_values=cohort.missing_values,
            notes=[*notes, *cohort_notes(cohort, spec, len(found.rows), learner.fit_rows)],
            provenance=Provenance(
                sha256=self._hashes[0],
                holdout_sha256=self._hashes[1],
                spec=spec,
                versions=versions(),
            ),
        )
        file = self.fit_final(result, learner)
        if held:
            result.notes.extend(shift_notes(file.columns, held.values[:, mask]))
        predictor = file.fitted.predictor
        storable = learner.name != "custom" and predictor.file_bytes <= MAX_STORED_MODEL_BYTES
        return FinalOutput(
            result=result.updated(model=write_out(file, panel)),
            model=file if storable else None,
            holdout=held and PanelPredictions.of(mask, file.fitted.predict(held.values[:, mask])),
            easy=leaks.easy,
        )

    def _fold(self, index: int, found: Selection, threads: int) -> FoldOutput:
        cohort, (train, test) = self.cohort, self._splits[index - 1]

        def predict(mask: Bools) -> PanelPredictions:
            model = fit_model(cohort, train, mask, found.classifier, self._rng(_MODEL, index))
            risks = model.predict(cohort.training.values[np.ix_(test, mask)])
            return PanelPredictions.of(
                mask, cohort.outcome.shift_priors(risks, model.priors, cohort.priors)
            )

        ranked = found
        if not isinstance(self.spec.algorithm, Filter):
            simpler = {"algorithm": Filter(), "classifier": found.classifier}
            settings = self.spec.model_copy(
                update=simpler | {"max_evaluations": None, "patience": None}
            )
            ranked = search(cohort, settings, train, self._rng(_SEARCH, index), threads=threads)
        return FoldOutput(
            chosen=predict(found.chosen.mask),
            baselines={
                "all_features": predict(np.ones_like(found.chosen.mask)),
                "filter": predict(ranked.chosen.mask),
            },
            front=self._outer_front(found, test, self._rng(_BASELINE, index)),
        )

    def _outer_front(self, found: Selection, test: Ints, rng: Generator) -> dict[int, float]:
        """A front has dozens of panels, so the search's own scorer fits them."""
        train = found.rows[: self.spec.search_rows or found.classifier.search_rows]
        test = sample(test, self.cohort.training.strata, found.classifier.search_rows, rng)
        design = self.cohort.design(train, test)
        split = Split(np.arange(len(train)), len(train) + np.arange(len(test)))
        masks = np.array([panel.mask for panel in found.front])
        risks = found.classifier.scorer(design, [split], int(rng.integers(2**32)))(masks)
        outer = design.outcome.metrics[self.spec.metric].errors(
            risks, design.y[split.test], found.design.priors
        )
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

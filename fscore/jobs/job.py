"""A job as runs: the final one on all rows, and one for each outer fold."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools
from fscore.cohort.cohort import Cohort
from fscore.cohort.panel_limits import column_costs
from fscore.cohort.splits import cross_splits
from fscore.description.effects import column_effects
from fscore.description.patients import MOST_COLUMNS, population, sample_size
from fscore.errors import InputError
from fscore.jobs.exports import identified_rows, stacked_csv
from fscore.jobs.outer_fold import MODEL, SEARCH, score_fold
from fscore.jobs.plan import Combined, versions
from fscore.jobs.spec_checks import check, check_patients
from fscore.methods.search import Selection, search
from fscore.models.assembly import assemble, verdict
from fscore.models.equation import write_out
from fscore.models.file import ModelFile, write_document
from fscore.models.fitted import FittedModel
from fscore.models.fitting import fit_model
from fscore.models.inputs.drift import shift_notes
from fscore.models.model import Model
from fscore.models.unseen import Unseen
from fscore.notes import by_severity
from fscore.result import FrontPanel, OnIteration, Provenance, Result, Rows
from fscore.schema import Record
from fscore.scoring.design import Split
from fscore.scoring.learners import Learner
from fscore.spec import Spec
from fscore.tables.table import Table
from fscore.threads import single_threaded
from fscore.validation.cohort_notes import cohort_notes, new_table_notes, search_notes
from fscore.validation.discovery_notes import discovery_notes
from fscore.validation.folds import FoldOutput, Folds, PanelPredictions
from fscore.validation.gaps import empty_rows, gap_notes
from fscore.validation.intervals import Jackknife
from fscore.validation.leaks import find_leaks
from fscore.validation.performance import performance_of
from fscore.validation.sites import Sites
from fscore.validation.substitutes import substitutes
from fscore.validation.verdicts import holdout_notes, proven_discrimination, validation_notes

_OUTER = 0
"""The stream of the seed that draws the outer folds."""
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
    """Follows `fscore.jobs.plan.Plan`.

    Without `inspect`, nothing is inferred from the values. Without `keeps_model`, the result is the
    same, but no model comes with it.
    """

    _unstorable: ModelFile
    """The final run's model, if no file can hold it."""

    def __init__(
        self,
        spec: Spec,
        table: Table,
        holdout: Table | None = None,
        *,
        inspect: bool = True,
        keeps_model: bool = True,
    ) -> None:
        self.spec = spec = check(spec, table.profile, holdout.profile if holdout else None)
        self.cohort = Cohort(
            spec,
            table,
            spec.holdout,
            holdout,
            site=spec.site,
            described=[*spec.subgroups, *spec.compare],
            link_rows=inspect,
            check_values=inspect,
        )
        self._keeps_model, self._metric = keeps_model, self.cohort.outcome.metric(spec.metric)
        self._hashes = table.profile.sha256, holdout.profile.sha256 if holdout else None
        groups = self.cohort.training.groups
        check_patients(len(np.unique(groups)), spec)
        if (
            spec.threshold
            and self.cohort.outcome.threshold(self.cohort.priors, self._metric.name) is None
        ):
            raise InputError("not_binary", "threshold needs two classes. Set `positive_label`.")
        self._everyone = np.arange(len(groups))
        self._sites = Sites.of(self.cohort, self.cohort.site) if self.cohort.site else None
        self._site_codes = self._sites.codes if self._sites else None
        self._splits = self._outer_splits()

    @property
    def labels(self) -> list[str]:
        return self.spec.labels

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        if index > len(self._splits):
            return (
                b""  # Runs are counted from the profile, and a site may since have lost its rows.
            )
        with single_threaded():
            found = self.search(index, report, threads)
            if not index:
                return self._final(found).model_dump_json().encode()
            split, rng = self._splits[index - 1], partial(self._rng, index=index)
            scored = score_fold(self.cohort, self.spec, split, found, rng, self._site_codes)
            return scored.model_dump_json().encode()

    def search(self, index: int, report: OnIteration, threads: int = 1) -> Selection:
        train = self._splits[index - 1].train if index else self._everyone
        rng = self._rng(SEARCH, index)
        return search(self.cohort, self.spec, train, rng, report, threads, sites=self._site_codes)

    def combine(self, outputs: Sequence[bytes]) -> Combined[Result]:
        spec, cohort = self.spec, self.cohort
        final = FinalOutput.model_validate_json(outputs[0])
        result, notes, validated, rows = final.result, final.result.notes, None, []
        with single_threaded():
            if self._splits:
                fold_outputs = [*map(FoldOutput.model_validate_json, filter(None, outputs[1:]))]
                if not result.features:
                    fold_outputs = [output.of_empty_panel() for output in fold_outputs]
                folds = Folds(cohort, spec, self._splits, fold_outputs, self._sites)
                validation, validated = folds.validation(result), folds.assessment
                notes[:0] = validation_notes(validation, validated, result.features, final.easy)
                front = [
                    p.updated(score=folds.score_at(p.size) if p.size else validation.score)
                    for p in result.front
                ]
                result = result.updated(validation=validation, front=front)
                rows.append(identified_rows(cohort.training, cohort.group, folds.columns()))
            if cohort.held and final.holdout:
                predictions = final.holdout.predictions(cohort.outcome.outputs)
                metric, cut = result.metric, final.holdout.threshold
                held = cohort.assess(cohort.held, predictions[None], metric).flagged_above(cut)
                holdout = performance_of(
                    cohort.held.table, cohort.held.rows, Jackknife(held), cohort.rules(spec)
                )
                notes += holdout_notes(holdout, held, validated)
                result = result.updated(holdout=holdout)
                columns = cohort.outcome.observed_columns(held.y) | {"fold": "holdout"}
                columns |= cohort.outcome.predicted_columns(predictions, held.priors, metric, cut)
                rows.append(identified_rows(cohort.held, cohort.group, columns))
        # A classifier object does not survive JSON, so the spec's own is reported.
        classifier = spec.classifier if result.classifier.name == "custom" else result.classifier
        provenance = result.provenance.updated(spec=spec)
        result = result.updated(
            notes=by_severity(notes),
            classifier=classifier,
            provenance=provenance,
            sample_size=sample_size(cohort, proven_discrimination(result.validation, validated)),
        )
        model = write_document(final.model.updated(**verdict(result))) if final.model else None
        return Combined(result, stacked_csv(rows) if rows else None, model)

    def fit_final(self, mask: Bools, learner: Learner, unseen: Unseen | None) -> FittedModel:
        """On all training rows. It is the same every time."""
        rng = self._rng(MODEL, 0)
        return fit_model(
            self.cohort,
            self._everyone,
            mask,
            learner,
            rng,
            unseen=unseen,
            threshold=self.spec.threshold,
        )

    def model(self, combined: Combined[Result]) -> Model:
        """With its result, of a job whose runs were all made by this plan."""
        if combined.model:
            model = Model.from_json(combined.model, max_bytes=None)
        else:
            model = Model(self._unstorable.updated(**verdict(combined.result)))
        model.result = combined.result
        return model

    def _outer_splits(self) -> list[Split]:
        spec, training = self.spec, self.cohort.training
        if self._sites and spec.outer_folds:
            return self._sites.splits(self.cohort, spec.outer_folds)
        rngs = (self._rng(_OUTER, n) for n in range((spec.repeats or 1) if spec.outer_folds else 0))
        cross = partial(cross_splits, training.strata, training.groups, spec.outer_folds)
        return [split for rng in rngs for split in cross(rng)]

    def _rng(self, stream: int, index: int) -> Generator:
        return np.random.default_rng([self.spec.seed, stream, index])

    def _names(self, mask: Bools) -> list[str]:
        return list(compress(self.cohort.features.kinds, mask.tolist()))

    def _final(self, found: Selection) -> FinalOutput:
        spec, cohort, mask, learner = self.spec, self.cohort, found.chosen.mask, found.classifier
        training, held, features = cohort.training, cohort.held, self._names(mask)
        metric = self._metric
        summary = cohort.outcome.summary(training.table, training.rows, training.y)
        threshold = cohort.outcome.threshold(cohort.priors, self._metric.name)
        leaks = find_leaks(cohort, found)
        notes, panel = [*leaks.notes, *gap_notes(cohort, mask)], cohort.features.keep(mask)
        notes += [*empty_rows(cohort, mask), *search_notes(cohort, spec)]
        if held and self._hashes[1]:
            notes += new_table_notes(held.table, panel)
        result = Result(
            features=features,
            candidates=cohort.features.names,
            mask=mask.tolist(),
            cost=sum(column_costs(spec, cohort.header, features)) if spec.costs else None,
            metric=metric.name,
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
            population=population(cohort, spec, features),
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
        if found.findings:
            result = result.updated(**found.findings.named(cohort.features.names))
            result.notes.extend(discovery_notes(result))
        final = FinalOutput(result=result, model=None, holdout=None, easy=leaks.easy)
        return self._with_model(final, found)

    def _with_model(self, final: FinalOutput, found: Selection) -> FinalOutput:
        """Do only what is asked for: a panel of thousands takes longer to describe than to find."""
        spec, cohort, result = self.spec, self.cohort, final.result
        learner, mask = found.classifier, found.chosen.mask
        narrow = len(result.features) <= MOST_COLUMNS
        if not (
            narrow or self._keeps_model or cohort.held or learner.has_equation or spec.threshold
        ):
            return final
        fitted = self.fit_final(mask, learner, found.unseen(learner))
        panel = cohort.features.keep(mask)
        threshold = result.threshold if fitted.threshold is None else fitted.threshold
        result = result.updated(
            threshold=threshold,
            model=write_out(fitted, panel, cohort.outcome, threshold),
            effects=column_effects(cohort, mask, fitted) if narrow else [],
        )
        final = final.updated(result=result)
        if not (self._keeps_model or cohort.held):
            return final
        file = assemble(cohort, result, mask, fitted)
        if cohort.held:
            values = cohort.held.values[:, mask]
            final.result.notes.extend(shift_notes(file.columns, values))
            held = PanelPredictions.of(mask, fitted.predict(values), fitted.threshold)
            final = final.updated(holdout=held)
        if learner.name == "custom" or fitted.predictor.file_bytes > MAX_STORED_MODEL_BYTES:
            self._unstorable = file
        elif self._keeps_model:
            final = final.updated(model=file)
        return final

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

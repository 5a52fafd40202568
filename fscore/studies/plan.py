"""A study as runs: each contender on each split of each dataset."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import cross_splits
from fscore.jobs.plan import Combined
from fscore.jobs.spec_checks import check_patients
from fscore.methods.search import search
from fscore.models.fitting import fit_model
from fscore.result import BestPanel, OnIteration, Point
from fscore.scoring.design import Split
from fscore.spec import Spec
from fscore.studies.contenders import ALL_FEATURES
from fscore.studies.protocols import FOLDS, PROTOCOLS
from fscore.studies.result import StudyResult, StudyRun
from fscore.studies.spec import StudyDataset, StudySpec, naming
from fscore.studies.summary import RunOutput, runs_csv, spaced, summarise
from fscore.tables.table import Table
from fscore.threads import single_threaded

# Streams depend on the seed and the run's number alone. So every contender gets the same outer
# split and inner folds, and a run's result does not depend on what else is in the study.
_SPLIT, _SEARCH, _MODEL = range(3)
MAX_KEPT_POINTS = 500
"""A run's output is stored until the study ends, so a longer curve is thinned."""


class StudyPlan:
    """Follows `fscore.jobs.plan.Plan`. A run looks up only its own table, by dataset id."""

    def __init__(self, study: StudySpec, tables: Mapping[str, Table]) -> None:
        self.study = study.filled()
        self._tables, self._trials = tables, self.study.trials
        self._cohorts: dict[str | None, Cohort] = {}

    @property
    def labels(self) -> list[str]:
        return self.study.labels

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        dataset, run, contender = self._trials[index]
        seed, points = self.study.seed, list[Point]()
        cheats = PROTOCOLS[self.study.protocol].searches_test_rows

        def record(point: Point, panel: BestPanel) -> None:
            points.append(point)
            report(point, panel)

        with naming(dataset), single_threaded():
            cohort = self._cohort(dataset)
            job = self.study.job(dataset, contender, len(cohort.features.kinds))
            train, test = self._split(cohort, job, run)
            rng = np.random.default_rng([seed, _SEARCH, run])
            found = search(cohort, job, train, rng, record, threads, test if cheats else None)
            mask, rng = found.chosen.mask, np.random.default_rng([seed, _MODEL, run])
            model = fit_model(cohort, train, mask, found.classifier, rng, calibrated=False)
            risks = model.predict(cohort.training.values[np.ix_(test, np.flatnonzero(mask))])

        y, groups = cohort.training.y[test], cohort.training.groups[test]
        own = cohort.outcome.metric(job.metric).name
        assessment = cohort.outcome.assess(risks[None], y, groups, model.priors, own)
        scores = {name: assessment.score(metric) for name, metric in assessment.metrics.items()}
        seen = cheats and contender.name != ALL_FEATURES
        searched = len(found.rows) - (len(test) if cheats else 0)
        points = [points[at] for at in spaced(len(points) - 1, MAX_KEPT_POINTS)]
        output = RunOutput(
            row=StudyRun(
                dataset=dataset.name,
                algorithm=contender.label,
                run=run,
                classifier=found.classifier.name,
                scored_on="searched_rows" if seen else "untouched_rows",
                score=scores[own],
                accuracy=scores.get("accuracy"),
                balanced_accuracy=scores.get("balanced_accuracy"),
                roc_auc=scores.get("roc_auc"),
                fitness=found.chosen.fitness,
                size=np.count_nonzero(mask),
                evaluations=found.evaluations,
                features=list(compress(cohort.features.kinds, mask.tolist())),
            ),
            sampled=searched if searched < len(train) else None,
            iterations=[point.iteration for point in points],
            evaluations=[point.evaluations for point in points],
            best_fitness=[point.best_fitness for point in points],
        )
        return output.model_dump_json().encode()

    def combine(self, outputs: Sequence[bytes]) -> Combined[StudyResult]:
        cohorts = [self._cohort(dataset) for dataset in self.study.datasets]
        result = summarise(self.study, cohorts, [*map(RunOutput.model_validate_json, outputs)])
        return Combined(result, runs_csv(result))

    def _cohort(self, dataset: StudyDataset) -> Cohort:
        if dataset.name not in self._cohorts:
            table, links = (
                self._tables[dataset.dataset_id],
                PROTOCOLS[self.study.protocol].links_rows,
            )
            self._cohorts[dataset.name] = Cohort(dataset, table, link_rows=links)
        return self._cohorts[dataset.name]

    def _split(self, cohort: Cohort, job: Spec, run: int) -> Split:
        """Each five runs test on the five folds of one shuffle, and so on every row once."""
        strata, groups = cohort.training.strata, cohort.training.groups
        check_patients(len(np.unique(groups)), job)
        shuffle, fold = divmod(run - 1, FOLDS)
        rng = np.random.default_rng([self.study.seed, _SPLIT, shuffle])
        return cross_splits(strata, groups, FOLDS, rng)[fold]

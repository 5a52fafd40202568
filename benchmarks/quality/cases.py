"""The tables of the quality benchmark, each with the question put to it."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import cross_splits, sample
from fscore.scoring.design import Split
from fscore.spec import Question
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_table

MAX_ROWS = 16_000
"""The peers are too slow for more."""
SMALL_ROWS = 500
"""Up to here the five folds are drawn three times."""


class Case(NamedTuple):
    file: str
    question: dict[str, Any] = {"target": "class"}
    sheet: str | None = None

    @property
    def name(self) -> str:
        return Path(self.file).stem

    def load(self, folder: Path) -> tuple[Cohort, list[Split]]:
        table = read_table(folder / self.file, ReadOptions(sheet=self.sheet))
        cohort = Cohort(Question(**self.question), table)
        y, groups, rng = cohort.training.y, cohort.training.groups, np.random.default_rng(1)
        rows = sample(np.arange(len(y)), y, MAX_ROWS, rng)
        return cohort, [
            Split(rows[train], rows[test])
            for _ in range(3 if len(rows) <= SMALL_ROWS else 1)
            for train, test in cross_splits(y[rows], groups[rows], 5, rng)
        ]


SUPPORT = {
    "target": "hospdead",
    "exclude": [
        *("death", "d.time", "slos", "sfdm2", "charges", "totcst", "totmcst", "avtisst"),
        *("dnr", "dnrday", "surv2m", "surv6m", "prg2m", "prg6m", "sps", "aps"),
    ],
}
READMISSION = {
    "target": "readmitted",
    "positive_label": "<30",
    "drop_rows": {"discharge_disposition_id": [11, 19, 20, 21]},
}
FETAL = {
    "target": "NSP",
    "group": "FileName",
    "exclude": [
        *("CLASS", "A", "B", "C", "D", "E", "AD", "DE", "LD", "FS", "SUSP"),
        *("SegFile", "b", "e", "LBE"),
    ],
}

DEVELOPMENT = [
    Case("clinical/support2.csv", SUPPORT),
    Case("clinical/parkinsons_replicated.csv", {"target": "Status", "exclude": "Recording"}),
    Case("clinical/arrhythmia.arff", {"target": "class", "positive_label": 1}),
    Case("clinical/thyroid_sick.arff", {"target": "Class"}),
    Case("clinical/madelon.csv"),
    Case("papers/colon.csv"),
    Case("papers/penglungew.csv"),
    Case("papers/heartew.csv"),
    Case("papers/sonarew.csv"),
    Case("papers/breastew.csv"),
]
HELD_BACK = [
    Case("clinical/diabetes_130_hospitals.csv", READMISSION),
    Case("clinical/kidney_disease.csv", {"target": "classification"}),
    Case("clinical/chronic_kidney_disease_full.arff"),
    Case("clinical/z_alizadeh_sani.xlsx", {"target": "Cath"}),
    Case("clinical/cardiotocography.xls", FETAL, sheet="Raw Data"),
    Case("papers/leukemia.csv"),
    Case("papers/spectew.csv"),
    Case("papers/ionosphereew.csv"),
    Case("papers/breastcancer.csv"),
    Case("papers/lymphography.csv"),
]

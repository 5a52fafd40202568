"""The tables of the quality benchmarks, each with the question put to it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import sample
from fscore.spec import Question
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_table

MAX_ROWS = 16_000
"""The peers are too slow for more."""
WIDE_ROWS_PER_COLUMN = 3
"""A table with fewer is wide."""

Derive = Callable[[pd.DataFrame], pd.DataFrame]


class Case(NamedTuple):
    file: str
    question: dict[str, Any] = {}
    derive: Derive | None = None
    """Makes the column `class`, for a table whose own outcome is a time or an amount."""
    sheet: str | None = None

    @property
    def name(self) -> str:
        return Path(self.file).name.split(".")[0]

    def load(self, folder: Path) -> pd.DataFrame:
        """The candidates, typed and with neutral names; then `patient` and `outcome`."""
        path = folder / self.file
        source = self.derive(pd.read_csv(path)) if self.derive else path
        table = read_table(source, ReadOptions(sheet=self.sheet))
        cohort = Cohort(Question(**{"target": "class"} | self.question), table)
        y = cohort.training.y
        rows = sample(np.arange(len(y)), y, MAX_ROWS, np.random.default_rng(1))
        frame = pd.DataFrame(cohort.training.values[rows]).add_prefix("x")
        for name in frame.columns[cohort.features.categorical]:
            frame[name] = frame[name].map("level {:.0f}".format, na_action="ignore")
        known = pd.DataFrame({"patient": cohort.training.groups[rows], "outcome": y[rows]})
        return pd.concat([frame, known], axis=1)


def is_wide(frame: pd.DataFrame) -> bool:
    return len(frame) < WIDE_ROWS_PER_COLUMN * frame.shape[1]


def event(
    time: str = "time", status: str = "event", code: int = 1, drop: Sequence[str] = ()
) -> Derive:
    """An event by when three in four have come. Patients censored before then are left out."""

    def derive(table: pd.DataFrame) -> pd.DataFrame:
        happened = table[status] == code
        early = table[time] <= table[time][happened].quantile(0.75)
        kept = table.drop(columns=[time, status, *drop])
        return pd.concat([kept, early.rename("class")], axis=1)[happened | ~early]

    return derive


def high(amount: str, drop: Sequence[str] = ()) -> Derive:
    """An amount above its median."""

    def derive(table: pd.DataFrame) -> pd.DataFrame:
        above = (table[amount] > table[amount].median()).rename("class")
        return pd.concat([table.drop(columns=[amount, *drop]), above], axis=1)

    return derive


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
_PAPERS = "breastcancer breastew colon congressew heartew ionosphereew krvskpew leukemia"
_PAPERS += " lymphography penglungew sonarew spectew tic-tac-toe waveformew wineew zoo"

CASES = [
    Case("clinical/arrhythmia.arff", {"positive_label": 1}),
    Case("clinical/cardiotocography.xls", FETAL, sheet="Raw Data"),
    Case("clinical/diabetes_130_hospitals.csv", READMISSION),
    Case("clinical/kidney_disease.csv", {"target": "classification"}),
    Case("clinical/parkinsons_replicated.csv", {"target": "Status", "exclude": "Recording"}),
    Case("clinical/support2.csv", SUPPORT),
    Case("clinical/thyroid_sick.arff", {"target": "Class"}),
    Case("clinical/z_alizadeh_sani.xlsx", {"target": "Cath"}),
    Case("outcomes/actg.csv", derive=event()),
    Case("outcomes/ames.csv", derive=high("Sale_Price")),
    Case("outcomes/chem_proc_yield.csv", derive=high("yield")),
    Case("outcomes/concrete.csv", derive=high("compressive_strength")),
    Case("outcomes/dlbcl.csv.gz", derive=event()),
    Case("outcomes/framingham.csv", derive=event()),
    Case("outcomes/gbsg.csv", derive=event("rfstime", "status", drop=["pid"])),
    Case("outcomes/meats.csv", derive=high("fat", drop=["water", "protein"])),
    Case("outcomes/medexp.csv", derive=high("med")),
    Case("outcomes/medpar.csv", derive=high("los", drop=["died"])),
    Case("outcomes/mgus2.csv", derive=event("futime", "death", drop=["id", "ptime", "pstat"])),
    Case("outcomes/ncbirths.csv", derive=high("weight", drop=["lowbirthweight"])),
    Case("outcomes/nki70.csv", derive=event()),
    Case("outcomes/nsbcd.csv", derive=event()),
    Case("outcomes/pbc.csv", derive=event("time", "status", 2, drop=["id"])),
    Case("outcomes/pbcseq.csv", {"group": "id"}, event("futime", "status", 2, drop=["day"])),
    Case("outcomes/prostate.csv", derive=event()),
    Case("outcomes/rotterdam.csv", derive=event("dtime", "death", drop=["pid", "rtime", "recur"])),
    Case("outcomes/veteran.csv", derive=event("time", "status")),
    *(Case(f"papers/{name}.csv") for name in _PAPERS.split()),
]
"""Each set of patients appears once."""

KNOWN_ANSWERS = {
    "clinical/madelon.csv": "29 49 65 106 129 154 242 282 319 337 339 379 434 443 452 "
    "454 456 473 476 494",
    "papers/exactly.csv": "1 3 5 7 9 11",
    "papers/m-of-n.csv": "1 3 5 7 9 11",
}
"""Made-up tables, and the numbers of the columns that decide their class."""

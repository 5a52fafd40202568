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
    suffix: str = ""
    """Tells one question about a table from another."""

    @property
    def name(self) -> str:
        return Path(self.file).name.split(".")[0] + self.suffix

    def load(self, folder: Path) -> pd.DataFrame:
        """The candidates, typed and neutrally named; then `patient`, `outcome` and any `time`."""
        path = folder / self.file
        source = self.derive(pd.read_csv(path)) if self.derive else path
        table = read_table(source, ReadOptions(sheet=self.sheet))
        cohort = Cohort(Question(**{"target": "class"} | self.question), table)
        y, strata = cohort.training.y, cohort.training.strata
        rows = sample(np.arange(len(y)), strata, MAX_ROWS, np.random.default_rng(1))
        frame = pd.DataFrame(cohort.training.values[rows]).add_prefix("x")
        for name in frame.columns[cohort.features.categorical]:
            frame[name] = frame[name].map("level {:.0f}".format, na_action="ignore")
        outcome = pd.DataFrame(y[rows]).rename(columns={0: "outcome", "status": "outcome"})
        return pd.concat([frame, outcome], axis=1).assign(patient=cohort.training.groups[rows])


def candidates(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.filter(regex=r"^x\d")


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


def _survival(file: str, target: str = "event", time: str = "time", **fields: Any) -> Case:
    suffix = fields.pop("suffix", "")
    return Case(f"outcomes/{file}", {"target": target, "time": time, **fields}, suffix=suffix)


def _amount(file: str, target: str, *exclude: str, suffix: str = "", **fields: Any) -> Case:
    question = {"target": target, "kinds": {target: "numeric"}, "exclude": exclude, **fields}
    return Case(file, question, suffix=suffix)


_DEATH = {"positive_label": 2, "competing": []}
_LATER = [*SUPPORT["exclude"], "hospdead"]


def _later(*outcome: str) -> list[str]:
    return [name for name in _LATER if name not in outcome]


SURVIVAL_CASES = [
    *map(_survival, ["actg.csv", "dlbcl.csv.gz", "framingham.csv", "nki70.csv", "nsbcd.csv"]),
    _survival("gbsg.csv", "status", "rfstime"),
    _survival("mgus2.csv", "death", "futime", exclude=["ptime", "pstat"]),
    _survival("mgus2.csv", "pstat", "ptime", exclude=["futime", "death"], suffix=" progression"),
    _survival("pbc.csv", "status", **_DEATH),
    _survival("pbcseq.csv", "status", "futime", exclude="day", **_DEATH),
    _survival("prostate.csv"),
    _survival("rotterdam.csv", "death", "dtime", exclude=["rtime", "recur"]),
    _survival("veteran.csv", "status"),
    Case(
        "clinical/support2.csv",
        {"target": "death", "time": "d.time", "exclude": _later("death", "d.time")},
    ),
]
REGRESSION_CASES = [
    _amount("outcomes/ames.csv", "Sale_Price"),
    _amount("outcomes/chem_proc_yield.csv", "yield"),
    _amount("outcomes/concrete.csv", "compressive_strength"),
    _amount("outcomes/meats.csv", "fat", "water", "protein"),
    _amount("outcomes/medexp.csv", "med"),
    _amount("outcomes/medpar.csv", "los", "died"),
    _amount("outcomes/ncbirths.csv", "weight", "lowbirthweight"),
    _amount("outcomes/framingham.csv", "sbp", "time", "event", suffix=" pressure"),
    _amount("outcomes/nki70.csv", "TSPYL5", "time", "event", suffix=" gene"),
    _amount("outcomes/nsbcd.csv", "gene_1", "time", "event", suffix=" gene"),
    _amount("outcomes/pbc.csv", "bili", "time", "status", suffix=" bilirubin"),
    _amount("clinical/arrhythmia.arff", "age", suffix=" age"),
    _amount(
        "clinical/diabetes_130_hospitals.csv", "time_in_hospital", "readmitted", suffix=" stay"
    ),
    _amount("clinical/support2.csv", "slos", *_later("slos"), suffix=" stay"),
    _amount("clinical/support2.csv", "totcst", *_later("totcst"), suffix=" cost"),
    _amount("clinical/z_alizadeh_sani.xlsx", "EF-TTE", "Cath", suffix=" ejection"),
]

KNOWN_ANSWERS = {
    "clinical/madelon.csv": "29 49 65 106 129 154 242 282 319 337 339 379 434 443 452 "
    "454 456 473 476 494",
    "papers/exactly.csv": "1 3 5 7 9 11",
    "papers/m-of-n.csv": "1 3 5 7 9 11",
}
"""Made-up tables, and the numbers of the columns that decide their class."""

"""The model file: versioned JSON that carries the hash of its own content."""

import hashlib
import json
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator
from pydantic_core import from_json

from fscore.arrays import Floats
from fscore.cohort.rules import CohortRules
from fscore.errors import InputError, LimitError
from fscore.models.fitted import FittedModel
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.distribution import Distribution
from fscore.models.scores import MAX_MODEL_BYTES
from fscore.notes import Note
from fscore.outcomes.kinds import AnyOutcome
from fscore.outcomes.metric import MetricName
from fscore.result import Estimate
from fscore.schema import Record, parse
from fscore.stored_arrays import Vector, require

FORMAT, VERSION = "fscore-model", 1


class ModelProvenance(Record):
    """The job that made a model."""

    sha256: str
    """Of the training table."""
    rows: int
    """That the model was trained on."""
    classifier: dict[str, Any]
    spec: dict[str, Any]
    """Without any value that could identify a patient."""
    versions: dict[str, str]


class ModelFile(Record):
    """All that it takes to score a patient, and to tell how far to trust the score."""

    format: Literal["fscore-model"] = "fscore-model"
    version: Literal[1] = 1
    outcome: AnyOutcome
    metric: MetricName
    priors: Vector
    """The prediction with no columns, in all training rows. It sets the default threshold."""
    threshold: float | None
    columns: list[InputColumn]
    identifiers: list[str]
    """The training table's columns that tell whose row it is. Scoring copies them to its output."""
    group: str | None
    cohort: CohortRules
    fitted: FittedModel
    predictions: list[Distribution]
    """Of each output over the training rows."""
    validation: Estimate | None
    holdout: Estimate | None
    notes: list[Note]
    """The job's critical notes."""
    provenance: ModelProvenance

    @property
    def decision(self) -> tuple[Floats, MetricName, float | None]:
        """What the outcome needs to turn predictions into labels."""
        return self.priors, self.metric, self.fitted.threshold

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.outcome.check(self.priors)
        outputs, encoder = self.outcome.outputs, self.fitted.encoder
        self.fitted.check(len(self.columns), self.outcome)
        require(len(self.predictions) == outputs, "the distributions do not fit the outcome")
        require(self.metric in self.outcome.metrics, "the metric is of another outcome")
        default, own = self.outcome.threshold(self.priors, self.metric), self.fitted.threshold
        require(own is None or default is not None, "the outcome has no single risk to flag")
        expected = default if own is None else own
        require(self.threshold == expected, "the threshold does not follow from the model")
        with np.errstate(all="ignore"):
            probe = self.fitted.predict_encoded(encoder.extremes)
        require(self.outcome.allows(probe), "its predictions are out of range")
        return self


def write_document(file: ModelFile) -> bytes:
    content = file.model_dump_json()
    return f'{{"sha256":"{_digest(content.encode())}",{content[1:]}'.encode()


def sha256_of(document: bytes) -> str:
    """Of what `write_document` gave, without reading the rest."""
    return document[:100].split(b'"')[3].decode()


def read_document(
    document: bytes, max_bytes: int | None = MAX_MODEL_BYTES
) -> tuple[ModelFile, str]:
    """The file and its hash, or a refusal that says what is wrong with it."""
    if max_bytes is not None and len(document) > max_bytes:
        raise LimitError(
            "model_too_large",
            f"The model file is larger than the limit of {max_bytes // 2**20:,} MiB. Fit a model "
            "with fewer or shallower trees, or on fewer rows.",
        )
    document = document.removeprefix(b"\xef\xbb\xbf")
    try:
        fields = from_json(document, allow_inf_nan=False)
    except ValueError as error:
        raise _damaged(f"It is not whole JSON: {error}.") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(
            "not_a_model",
            "This is not an fscore model file. Write one with `fscore select --model FILE`, or "
            "download it from a job.",
        )
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InputError(
            "model_version",
            f"A newer fscore wrote this model, in format {version}; this one reads up to format "
            f"{VERSION}. Upgrade fscore.",
        )
    if (sha256 := fields.pop("sha256", None)) != _digest(document):
        raise _damaged("Its content does not match its hash, so it was changed after it was made.")
    try:
        return parse(ModelFile, fields), sha256
    except InputError as error:
        raise _damaged(error.message) from None


def _digest(document: bytes) -> str:
    """Spacing, the order of keys and the spelling of numbers do not count, as tools change them."""
    fields = json.loads(document, parse_int=float, parse_float=lambda text: float(text) + 0.0)
    fields.pop("sha256", None)
    canonical = json.dumps(fields, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _damaged(why: str) -> InputError:
    return InputError("damaged_model", f"The model file is damaged. {why} Get a new copy.")

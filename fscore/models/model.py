"""A model that scores new patients, and that can be saved and loaded."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack, cast

import numpy as np
import pandas as pd

from fscore.arrays import Floats
from fscore.errors import InputError, ScoringWarning
from fscore.fields import ReadFields
from fscore.models.contributions import MAX_COLUMNS, Explainer
from fscore.models.file import ModelFile, read_document
from fscore.models.inputs.batch import Batch
from fscore.models.inputs.reader import InputReader, Rows
from fscore.models.output import output_frame
from fscore.models.scores import MAX_MODEL_BYTES, ScoredRow, Scores
from fscore.result import Prediction, Result
from fscore.schema import parse
from fscore.tables.limits import Limits
from fscore.tables.profile import ReadOptions
from fscore.tables.sources import Source


class Model:
    """A panel with its fitted, calibrated model. `fscore.fit` and `fscore.load_model` give one.

    Attributes
    ----------
    file
        All that the model file holds, such as the `columns` and the `validation`.
    sha256
        The hash of that content. It is None for a model of a Python object, which has no file.
    result
        The job's `fscore.Result`, for a model that comes from `fscore.fit`.
    """

    def __init__(
        self, file: ModelFile, sha256: str | None = None, document: bytes | None = None
    ) -> None:
        self.file, self.sha256, self._document = file, sha256, document
        self.result: Result | None = None

    @classmethod
    def from_json(cls, document: bytes | str, max_bytes: int | None = MAX_MODEL_BYTES) -> Self:
        """Read the content of a model file, or raise an `InputError` that says what is wrong."""
        document = document.encode(errors="replace") if isinstance(document, str) else document
        return cls(*read_document(document, max_bytes), document)

    def to_json(self) -> bytes:
        """The content of the model file."""
        if self._document is None:
            raise InputError(
                "no_model_file",
                "The model of a Python classifier object has no file. Name one of fscore's "
                "classifiers, such as `logistic`.",
            )
        return self._document

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which `fscore.load_model` reads."""
        Path(path).write_bytes(self.to_json())

    @property
    def features(self) -> list[str]:
        """The panel."""
        return [column.name for column in self.file.columns]

    @property
    def holds_rows(self) -> bool:
        """Whether it consists of training rows, as k-NN and SVM do, and so is patients' data."""
        return self.file.fitted.predictor.holds_rows

    def predict(
        self, data: Source | Rows, *, contributions: bool = False, **options: Unpack[ReadFields]
    ) -> pd.DataFrame:
        """Score new patients. A critical note about them is raised as a `ScoringWarning`.

        Parameters
        ----------
        data
            A table as `fscore.select` takes it, or a list of dicts from column to value.
        contributions
            Add how far each column moved the risk, as `contribution_COLUMN`.
        **options
            The fields of `fscore.ReadOptions`.

        Returns
        -------
        A row for each of `data`: its identifiers, `predicted`, `risk` (or `risk_CLASS` for each of
        several classes) and `flags`. An amount has `prediction`, `lower` and `upper` instead. A row
        with no answer has the reason in `flags`. The frame's `attrs` hold the `notes` and the
        `model_sha256`.

        Examples
        --------
        >>> import fscore
        >>> from sklearn.datasets import load_breast_cancer
        >>> table = load_breast_cancer(as_frame=True).frame
        >>> model = fscore.fit(table[:400], target="target", classifier="logistic", outer_folds=0)
        >>> list(model.predict(table[400:]))
        ['predicted', 'risk', 'flags']
        """
        read_options = parse(ReadOptions, options) if options else None
        frame, prediction = self.apply(data, read_options, contributions=contributions)
        for note in prediction.notes:
            if note.severity == "critical":
                warnings.warn(f"{note.code}: {note.message}", ScoringWarning, stacklevel=2)
        frame.attrs = {"model_sha256": self.sha256, "notes": prediction.notes}
        return frame

    def apply(
        self,
        data: Source | Rows,
        options: ReadOptions | None = None,
        limits: Limits | None = None,
        *,
        contributions: bool = False,
    ) -> tuple[pd.DataFrame, Prediction]:
        """The frame of `predict`, and what there is to say about the rows as a whole."""
        file, batch = self.file, self.reader.read(data, options, limits)
        predictions = file.fitted.predict(batch.values)
        columns = file.outcome.predicted_columns(predictions, *file.decision)
        if contributions:
            columns |= self._contribution_columns(batch, predictions)
        rows = len(predictions)
        by_row = isinstance(data, pd.DataFrame) and not (options and options.transpose)
        index = cast(pd.DataFrame, data).index if by_row else pd.RangeIndex(rows)
        frame = output_frame(batch.identifiers, columns, batch.flag_texts(), batch.refused, index)
        prediction = Prediction(
            rows=rows,
            **file.outcome.heading,
            threshold=file.threshold,
            notes=batch.notes,
            model_sha256=self.sha256,
        )
        return frame, prediction

    def score(self, rows: Sequence[Mapping[str, Any]]) -> Scores:
        """Score dicts from column to value, as `POST /models/{id}/score` does."""
        file, batch = self.file, self.reader.read(rows)
        answers = file.outcome.answers(file.fitted.predict(batch.values), *file.decision)
        typical, moves = self._explainer.explain(batch.values) if self._explainer else (None, None)
        identifiers, scored = batch.identifiers, []
        for at, ((shown, fields), flags) in enumerate(zip(answers, batch.row_flags(), strict=True)):
            if batch.refused[at]:
                fields = {}
            elif typical is not None and moves is not None:
                fields[f"typical_{file.outcome.quantity}"] = float(typical[at, shown])
                own = moves[at, :, shown].tolist()
                fields["contributions"] = dict(zip(self.features, own, strict=True))
            named = {name: _plain(cells[at]) for name, cells in identifiers.items()}
            scored.append(ScoredRow(identifiers=named, flags=flags, **fields))
        return Scores(model_sha256=self.sha256, rows=scored, notes=batch.notes)

    @cached_property
    def reader(self) -> InputReader:
        """Reads new rows as training read the panel's columns."""
        encoder = self.file.fitted.encoder
        first = encoder.starts[:-1]
        bounds = encoder.low[first], encoder.high[first]
        return InputReader(self.file.columns, self.file.identifiers, bounds)

    @cached_property
    def _explainer(self) -> Explainer | None:
        return Explainer(self.file.fitted) if len(self.file.columns) <= MAX_COLUMNS else None

    def _contribution_columns(self, batch: Batch, predictions: Floats) -> dict[str, Any]:
        if not self._explainer:
            raise InputError(
                "panel_too_wide",
                f"contributions: the panel has {len(self.features):,} columns, and they are given "
                f"for at most {MAX_COLUMNS}.",
            )
        answers = self.file.outcome.answers(predictions, *self.file.decision)
        moves = self._explainer.explain(batch.values)[1]
        own = moves[np.arange(len(moves)), :, np.array([shown for shown, _ in answers], np.intp)]
        return {f"contribution_{name}": own[:, at] for at, name in enumerate(self.features)}

    def __repr__(self) -> str:
        return f"<fscore.Model of {self.file.outcome.name!r} from {len(self.features)} columns>"


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model file. It is plain JSON, so loading it runs no code.

    Parameters
    ----------
    path
        A file from `Model.save`, from `fscore select --model`, or from the service.

    Raises
    ------
    InputError
        If the file is missing, damaged, too large, or from a newer fscore.

    Examples
    --------
    >>> fscore.load_model("model.json").predict("new.csv")  # doctest: +SKIP
    """
    try:
        with Path(path).open("rb") as file:
            return Model.from_json(file.read(MAX_MODEL_BYTES + 1))
    except OSError as error:
        message = f"The model file {str(path)!r} cannot be read: {error.strerror}."
        raise InputError("unreadable_file", message) from error


def _plain(cell: Any) -> Any:
    """An identifier as JSON can hold it."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, float):
        return cell if np.isfinite(cell) else None
    return cell if cell is None or isinstance(cell, str | int) else str(cell)

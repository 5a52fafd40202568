"""The predictor of the ensemble."""

from typing import Literal

from pydantic import Field

from fscore.arrays import Floats
from fscore.scoring.predictors.base import Predictor
from fscore.scoring.predictors.curves import AdditiveCurves
from fscore.scoring.predictors.trees import Trees


class Average(Predictor):
    """A weighted mean of the predictions of curves and of trees."""

    kind: Literal["average"] = "average"
    curves: AdditiveCurves
    trees: Trees
    tree_share: float = Field(ge=0, le=1)

    @property
    def cells_per_row(self) -> int:
        return max(self.curves.cells_per_row, self.trees.cells_per_row)

    @property
    def file_bytes(self) -> int:
        return self.curves.file_bytes + self.trees.file_bytes

    def predict(self, x: Floats) -> Floats:
        return blend(self.curves.predict(x), self.trees.predict(x), self.tree_share)

    def check(self, columns: int, outputs: int) -> None:
        self.curves.check(columns, outputs)
        self.trees.check(columns, outputs)


def blend(curves: Floats, trees: Floats, tree_share: float | Floats) -> Floats:
    return (1 - tree_share) * curves + tree_share * trees

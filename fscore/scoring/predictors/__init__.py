"""Fitted learners as plain data, evaluated in NumPy. `AnyPredictor` is the registry."""

from fscore.scoring.predictors.average import Average
from fscore.scoring.predictors.constant import Constant
from fscore.scoring.predictors.curves import AdditiveCurves
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.predictors.neighbours import NeighbourMeans, Neighbours
from fscore.scoring.predictors.support_vectors import SupportVectors
from fscore.scoring.predictors.trees import Trees

AnyPredictor = (
    Constant
    | Linear
    | AdditiveCurves
    | Trees
    | Average
    | Neighbours
    | NeighbourMeans
    | SupportVectors
)

"""The search as scikit-learn estimators."""

from fscore.selector.amounts import RegressionSelector
from fscore.selector.base import SelectionWarning
from fscore.selector.risks import FeatureSelector, SurvivalSelector

__all__ = ["FeatureSelector", "RegressionSelector", "SelectionWarning", "SurvivalSelector"]

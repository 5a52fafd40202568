"""The method behind each algorithm that a spec can name."""

from typing import get_args

from fscore.methods.base import Method
from fscore.methods.optimize import optimize
from fscore.methods.ranked import auto_search, filter_search
from fscore.optimizers import AnyOptimizer
from fscore.spec import Auto, Filter

METHODS: dict[type, Method] = {
    Auto: auto_search,
    Filter: filter_search,
    **dict.fromkeys(get_args(AnyOptimizer), optimize),
}

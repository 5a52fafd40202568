"""The method behind each algorithm that a spec can name."""

from typing import get_args

from fscore.methods.auto import auto_search
from fscore.methods.base import Method
from fscore.methods.discover import discover
from fscore.methods.filter import filter_search
from fscore.methods.optimize import optimize
from fscore.optimizers import AnyOptimizer
from fscore.spec import Auto, Discover, Filter

METHODS: dict[type, Method] = {
    Auto: auto_search,
    Discover: discover,
    Filter: filter_search,
    **dict.fromkeys(get_args(AnyOptimizer), optimize),
}

"""Searches over masks, one file each. `AnyOptimizer` is the registry."""

from fscore.optimizers.bda import BDA
from fscore.optimizers.de import DE
from fscore.optimizers.desfo import DESFO
from fscore.optimizers.mda import MDA
from fscore.optimizers.random import Random
from fscore.optimizers.sfo import SFO

AnyOptimizer = MDA | DESFO | BDA | DE | SFO | Random

"""Searches over masks, one file each. `AnyOptimizer` is the registry."""

from fscore.optimizers.abc import ABC
from fscore.optimizers.ba import BA
from fscore.optimizers.bda import BDA
from fscore.optimizers.bsa import BSA
from fscore.optimizers.de import DE
from fscore.optimizers.desfo import DESFO
from fscore.optimizers.exhaustive import Exhaustive
from fscore.optimizers.ga import GA
from fscore.optimizers.goa import GOA
from fscore.optimizers.gwo import GWO
from fscore.optimizers.hgso import HGSO
from fscore.optimizers.hho import HHO
from fscore.optimizers.mda import MDA
from fscore.optimizers.pso import PSO
from fscore.optimizers.random import Random
from fscore.optimizers.sfo import SFO
from fscore.optimizers.ssa import SSA
from fscore.optimizers.woa import WOA

AnyOptimizer = (
    MDA
    | DESFO
    | BDA
    | DE
    | SFO
    | GA
    | PSO
    | GWO
    | SSA
    | GOA
    | HHO
    | ABC
    | BA
    | WOA
    | BSA
    | HGSO
    | Random
    | Exhaustive
)

"""Masks in, fitness out: the one place that repairs, remembers, counts and keeps the best."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats
from fscore.outcomes.metric import Metric
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Scorer, Split

_MEMO_BYTES = 2**26
_ENTRY_BYTES = 150
"""What a dict spends on an entry, apart from the key's own bytes."""
_CHUNK_CELLS = 2**22
"""The most predictions, or mask bits, in one call to the scorer."""
_WORTH_SHARING = 5e-4
"""Seconds. A shorter batch ends sooner on one thread than it takes to wake others."""


class Scored(NamedTuple):
    """Masks as they were scored, after repair, and the fitness of each."""

    masks: Bools
    fitness: Floats


class Found(NamedTuple):
    mask: Bools
    fitness: float
    error: float


class BudgetSpent(Exception):
    """The objective has been asked for `max_evaluations` masks."""


class Objective:
    """Fitness is `alpha * error + (1 - alpha) * kept share`; lower is better."""

    def __init__(
        self,
        design: Design,
        splits: Sequence[Split],
        scorer: Scorer,
        *,
        metric: Metric,
        alpha: float,
        constraints: Constraints,
        rng: Generator,
        max_evaluations: int | None = None,
        threads: int = 1,
        candidates: int | None = None,
    ) -> None:
        """The kept share is of `candidates`, if the design has only some of them."""
        self.features = design.features
        self.constraints = constraints
        self.best = Found(np.zeros(self.features, bool), inf, inf)
        """The first mask with the lowest fitness; empty until one is scored."""
        self.by_size: dict[int, Found] = {}
        """The best mask of each size."""
        self.evaluations = 0
        """Masks asked for."""
        self.scored = 0
        """Masks that the scorer really saw."""
        y = design.y[np.concatenate([split.test for split in splits])]
        self._scorer, self._judge = scorer, metric.judge(y, design.priors)
        self._alpha, self._rng = alpha, rng
        self._candidates = candidates or design.features
        self._budget = max_evaluations
        self._memo: dict[bytes, float] = {}
        self._capacity = _MEMO_BYTES // (self.features // 8 + _ENTRY_BYTES)
        self._chunk = max(_CHUNK_CELLS // max(len(y) * design.outputs, design.x.shape[1]), 1)
        self._threads, self._seconds_per_mask = threads, inf
        # The pool's threads end when the objective is collected.
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def __call__(self, masks: Bools) -> Scored:
        """Repair and score a batch. Past the budget, score what fits and raise `BudgetSpent`."""
        room = len(masks) if self._budget is None else self._budget - self.evaluations
        repaired = self.constraints.repair(masks[:room], self.best.mask, self._rng)
        packed = np.packbits(repaired, axis=1)
        keys: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
        if len(self._memo) > self._capacity:
            self._memo.clear()
        fresh = {key: row for row, key in enumerate(keys) if key not in self._memo}
        if fresh:
            rows = list(fresh.values())
            sizes = np.bitwise_count(packed[rows]).sum(axis=1).tolist()
            for key, row, size, error in zip(
                fresh, rows, sizes, self._errors(repaired[rows]), strict=True
            ):
                self._memo[key] = self._record(repaired[row], size, error)
        self.evaluations += len(keys)
        self.scored += len(fresh)
        if len(masks) > room:
            raise BudgetSpent
        return Scored(repaired, np.array([self._memo[key] for key in keys]))

    def _record(self, mask: Bools, size: int, error: float) -> float:
        fitness = self._alpha * error + (1 - self._alpha) * size / self._candidates
        rival = self.by_size.get(size)
        if rival is None or fitness < rival.fitness:
            self.by_size[size] = found = Found(mask.copy(), fitness, error)
            if fitness < self.best.fitness:
                self.best = found
        return fitness

    def _errors(self, masks: Bools) -> list[float]:
        shared = len(masks) > 1 and len(masks) * self._seconds_per_mask > _WORTH_SHARING
        step = min(self._chunk, -(-len(masks) // self._threads)) if shared else self._chunk
        chunks = [masks[start : start + step] for start in range(0, len(masks), step)]
        spread = self._pool.map if self._pool and shared else map
        return [error for part in spread(self._chunk_errors, chunks) for error in part]

    def _chunk_errors(self, masks: Bools) -> list[float]:
        start = perf_counter()
        errors: list[float] = self._judge(self._scorer(masks)).tolist()
        self._seconds_per_mask = (perf_counter() - start) / len(masks)
        return errors

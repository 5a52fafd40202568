"""The kernel that fits logistic and Cox regression.

It minimises `-log(likelihood) + penalty |w|**2 / 2`, with a free intercept, by L-BFGS. Few steps
are needed: the Hessian preconditions them, and each split of a mask starts where the one before it
ended. That fit saw this split's test rows. Only a Hessian of this split's own rows is sure to undo
what they taught a rare column, so none is carried over.

Cox's model starts with the Hessian of a Poisson regression that expects the same events. The
intercept then changes no risk, but centres the columns. A fit that is slow, as it is where columns
nearly foretell the order of events, goes on with its own Hessian, which costs more.

Every pass covers all the rows. A split's test rows have weight 0, and their risks fall out.
"""

from typing import NamedTuple

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.kernel import called, inlined, kernel
from fscore.compiled.lanes import LANES, aligned, load, store
from fscore.scoring.solvers.linear import multinomial, partial_likelihood
from fscore.scoring.solvers.linear.problem import Problem

_MAX_STEPS = 200
_MEMORY = 8
"""Past steps that shape the next one."""
_BLOCK = 128
"""The Hessian is kept in diagonal blocks of this many columns, which bounds its cost."""
_WIDE_BLOCK = 1024
"""Likewise for Cox's own Hessian. Both are powers of 2."""
_GROUP = 4
"""Columns that a pass takes side by side."""
_ABSENT = -1e4
"""The log-odds of a class with no training row."""


class _Fit(NamedTuple):
    """One mask's state. Coefficients are (class, column); of two classes only class 1 has any."""

    table: Floats
    columns: Ints
    """The intercept's column, the mask's, then zeros up to a multiple of `_GROUP`."""
    squares: Floats
    """The mean square of each column of the table."""
    risks: Floats
    """Of each class. Cox's model has one row, of `x b`."""
    scratch: Floats
    curvatures: Floats
    work: Floats
    """For Cox's risk sets."""
    factor: Floats
    """For each class, the Cholesky factor of its Hessian's blocks, with the diagonal inverted."""
    moves: Floats
    changes: Floats
    """A ring of past steps, and of what each did to the gradient."""
    ring: Floats
    """For each of those, `move . change`, and the two-loop recursion's multiplier."""


@kernel
def solve(
    table: Floats,
    squares: Floats,
    chosen: Ints,
    problem: Problem,
    penalty: float,
    tolerance: float,
    out: Floats,
) -> Floats:
    """Write the test rows' risks, or log hazards. Returns the last split's coefficients.

    Their first is the intercept. It stops when a step would move a typical row's weighted sum by
    less than `tolerance`.
    """
    classes, tiles = out.shape[1], table.shape[1]
    width = (len(chosen) // _GROUP + 1) * _GROUP
    columns = np.full(width, len(table) - 1)
    columns[0] = len(table) - 2
    for place, column in enumerate(chosen):
        columns[1 + place] = column
    fitted = 1 if classes == 2 else classes
    rows = aligned((classes + _GROUP + 1) * tiles * LANES).reshape(-1, tiles, LANES)
    parts = partial_likelihood.WORK if len(problem.risk_sets) else 0
    block = min(width, _WIDE_BLOCK if parts else _BLOCK)
    factor, ring = np.empty((fitted, width, block)), np.empty((2, _MEMORY))
    past, vectors = np.empty((2, _MEMORY, fitted * width)), np.zeros((4, fitted * width))
    work = aligned(parts * (tiles + partial_likelihood.SPARE) * LANES)
    work = work.reshape(parts, tiles + partial_likelihood.SPARE, LANES)
    risks, scratch = rows[:classes], rows[classes:]
    fit = _Fit(
        table, columns, squares, risks, scratch, rows[-1], work, factor, past[0], past[1], ring
    )
    for split in range(len(problem.weights)):
        present = 0 if parts else multinomial.present(problem.counts[split])
        if present != 1:
            # Of two classes scikit-learn penalises the difference, which doubles the penalty.
            doubled = penalty * (2 if present == 2 < classes else 1)
            _minimise(fit, problem, split, doubled, tolerance, vectors)
        if parts:
            vectors[0, 0] += partial_likelihood.predict(problem, split, risks[0], work, out)
        else:
            multinomial.predict(problem, split, risks, out)
    coefficients: Floats = vectors[0].reshape(fitted, width)
    return coefficients


@inlined
def _minimise(
    fit: _Fit, problem: Problem, split: int, penalty: float, tolerance: float, vectors: Floats
) -> None:
    """Fit one split, starting from the coefficients in `vectors[0]`."""
    coefficients, gradient, before, direction = vectors[0], vectors[1], vectors[2], vectors[3]
    curvature = _evaluate(fit, problem, split, penalty, coefficients, gradient)
    steps, factored, block = 0, 0.0, _BLOCK
    for _ in range(_MAX_STEPS):
        # A wider Hessian costs more, so it is kept for longer.
        stale = steps > 5 + min(len(fit.columns), _BLOCK) // 8
        if stale or not factored / 2 < curvature < factored * 2:
            block = _WIDE_BLOCK if stale and len(fit.work) else _BLOCK
            for c in range(-len(fit.factor), 0):
                if not len(fit.work):
                    multinomial.curvatures(fit.risks[c], problem.weights[split], fit.curvatures)
                _hessian(fit, problem, block, fit.factor[c])
                _factorise(fit.factor[c], block, penalty)
            steps, factored = 0, curvature
        reach = _aim(fit, block, steps, gradient, direction)
        if reach < tolerance:
            break
        descent = _inner(gradient, direction)
        _assign(before, 1.0, gradient)
        length, moved = min(1.0, 8 / reach), 0.0
        # The loss is convex, so its slope alone tells whether a step went too far.
        for _ in range(20):
            _add(coefficients, moved - length, direction)
            curvature = _evaluate(fit, problem, split, penalty, coefficients, gradient)
            moved, remaining = length, _inner(gradient, direction)
            if remaining > -descent / 2:
                break
            length *= max(descent / (descent - remaining), 0.1)
        slot = steps % _MEMORY
        _assign(fit.moves[slot], -moved, direction)
        _assign(fit.changes[slot], 1.0, gradient)
        _add(fit.changes[slot], -1.0, before)
        fit.ring[0, slot] = _inner(fit.moves[slot], fit.changes[slot])
        steps = steps + 1 if fit.ring[0, slot] > 0 else 0


@called
def _evaluate(
    fit: _Fit,
    problem: Problem,
    split: int,
    penalty: float,
    coefficients: Floats,
    gradient: Floats,
) -> float:
    """Update the risks and the gradient, and return the rows' total curvature."""
    risks, width = fit.risks, len(fit.columns)
    first, timed = len(risks) - len(fit.factor), len(fit.work) > 0
    for c in range(len(risks)):
        for tile in range(risks.shape[1]):
            store(risks, (c, tile), 0.0 if timed or problem.counts[split, c] else _ABSENT)
        if c >= first:
            _combine(fit, coefficients[(c - first) * width :], risks[c])
    # Cox's curvatures always add up to the number of events.
    curvature = 1.0 if timed else multinomial.softmax(risks, problem.weights[split])
    for c in range(first, len(risks)):
        if timed:
            slopes = fit.scratch[0]
            partial_likelihood.residuals(problem, split, risks[c], fit.work, slopes, fit.curvatures)
        else:
            multinomial.residuals(problem, split, c, risks[c], fit.scratch[0])
        start = (c - first) * width
        _project(fit, fit.scratch[0], gradient[start:])
        _add(gradient[start + 1 : start + width], penalty, coefficients[start + 1 :])
    return curvature


@inlined
def _combine(fit: _Fit, coefficients: Floats, out: Floats) -> None:
    """`out += x @ coefficients`."""
    for start in range(0, len(fit.columns), _GROUP):
        scales = lanes.registers(lanes.zeros_like(out))
        for j in range(_GROUP):
            scales[j] = scales[j] + coefficients[start + j]
        for tile in range(len(out)):
            sums = load(out, tile)
            for j in range(_GROUP):
                sums = sums + load(fit.table, (fit.columns[start + j], tile)) * scales[j]
            store(out, tile, sums)


@inlined
def _project(fit: _Fit, residuals: Floats, out: Floats) -> None:
    """`out = x.T @ residuals`."""
    for start in range(0, len(fit.columns), _GROUP):
        sums = lanes.registers(lanes.zeros_like(residuals))
        for tile in range(len(residuals)):
            values = load(residuals, tile)
            for j in range(_GROUP):
                sums[j] = sums[j] + load(fit.table, (fit.columns[start + j], tile)) * values
        for j in range(_GROUP):
            out[start + j] = lanes.total(sums[j])


@inlined
def _hessian(fit: _Fit, problem: Problem, block: int, out: Floats) -> None:
    """The lower triangle of each diagonal block of `x.T @ diag(curvatures) @ x`, or of Cox's."""
    height, tiles = LANES // _GROUP, len(fit.curvatures)
    for top in range(0, len(fit.columns), height):
        for tile in range(tiles):
            spread = load(fit.curvatures, tile)
            for i in range(height):
                store(
                    fit.scratch, (i, tile), load(fit.table, (fit.columns[top + i], tile)) * spread
                )
        for i in range(height if block == _WIDE_BLOCK else 0):
            if top + i:
                column = fit.table[fit.columns[top + i]]
                partial_likelihood.centre_in_risk_sets(problem, column, fit.work, fit.scratch[i])
        for left in range(top & -block, top + height, _GROUP):
            sums = lanes.registers(lanes.zeros_like(fit.table))
            for tile in range(tiles):
                for cell in range(LANES):
                    values = load(fit.table, (fit.columns[left + cell % _GROUP], tile))
                    sums[cell] = sums[cell] + values * load(fit.scratch, (cell // _GROUP, tile))
            for cell in range(LANES):
                out[top + cell // _GROUP, (left & block - 1) + cell % _GROUP] = lanes.total(
                    sums[cell]
                )


@inlined
def _factorise(factor: Floats, block: int, penalty: float) -> None:
    for i, row in enumerate(factor):
        first, last = i & -block, i & block - 1
        for j in range(last):
            above = factor[first + j]
            row[j] = (row[j] - _inner(row[:j], above)) * above[j]
        # Rounding must not make the pivot of a repeated column negative.
        pivot = max(row[last] - _inner(row[:last], row), 0.0) + 1e-5 * row[last]
        row[last] = 1 / np.sqrt(pivot + (penalty if i else 1e-3))


@inlined
def _aim(fit: _Fit, block: int, steps: int, gradient: Floats, direction: Floats) -> float:
    """The two-loop recursion. Returns how far the step would move a typical row's log-odds."""
    _assign(direction, 1.0, gradient)
    oldest, width = max(steps - _MEMORY, 0), len(fit.columns)
    for step in range(steps - 1, oldest - 1, -1):
        slot = step % _MEMORY
        fit.ring[1, slot] = _inner(fit.moves[slot], direction) / fit.ring[0, slot]
        _add(direction, -fit.ring[1, slot], fit.changes[slot])
    for c in range(len(fit.factor)):
        _solve(fit.factor[c], block, direction[c * width :])
    if len(fit.factor) > 1:
        # A shift that all classes share changes no risk, so the optimum has none.
        for j in range(width):
            shift = direction[j::width].sum() / len(fit.factor)
            for place in range(j, len(direction), width):
                direction[place] -= shift
    for step in range(oldest, steps):
        slot = step % _MEMORY
        taken = _inner(fit.changes[slot], direction) / fit.ring[0, slot]
        _add(direction, fit.ring[1, slot] - taken, fit.moves[slot])
    reach = 0.0
    for start in range(0, len(direction), width):
        for j in range(width):
            reach += direction[start + j] ** 2 * fit.squares[fit.columns[j]]
    return float(np.sqrt(reach))


@inlined
def _solve(factor: Floats, block: int, vector: Floats) -> None:
    for i in range(len(factor)):
        last = i & block - 1
        vector[i] = (vector[i] - _inner(vector[i - last : i], factor[i])) * factor[i, last]
    for i in range(len(factor) - 1, -1, -1):
        last = i & block - 1
        vector[i] *= factor[i, last]
        _add(vector[i - last : i], -vector[i], factor[i])


@inlined
def _inner(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inlined
def _add(target: Floats, scale: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += scale * source[i]


@inlined
def _assign(target: Floats, scale: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = scale * source[i]

"""The Gaussian approximation to all the parameters together, and the covariance that it gives the quantities."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import TooLargeError, whole_number
from tmbpy.fitting.curvature import difference_hessian
from tmbpy.fitting.function import Function
from tmbpy.fitting.solution import Solution
from tmbpy.fitting.uncertainty import standard_errors

_MOST_COVARIED = 20_000
_WIDEST_DENSE = 10_000


def of_elements(solution: Solution, elements: list[int]) -> Array:
    if len(elements) > _MOST_COVARIED:
        raise TooLargeError(
            f"a covariance is dense, and takes at most {_MOST_COVARIED} elements, not {len(elements)}; "
            "choose some by name, or use `draws` or `joint_precision`"
        )
    problem, quantities, curvature = solution.problem, solution.quantities, solution.optimum.curvature
    root = quantities.slopes[elements] @ curvature.axes
    matrix = root @ root.T
    if solution.conditional:
        matrix += _core.conditional_covariance(problem.native, solution.point, solution.conditional.precision, elements)
    unknown = np.isnan(standard_errors(curvature, quantities)[elements])
    matrix[unknown] = matrix[:, unknown] = np.nan
    return np.asarray(matrix)


class InnerHessian:
    """Sums over many random effects come as extra rows, and the Hessian is the Schur complement of those."""

    def __init__(self, laplace: _core.Laplace, par: Array, size: int) -> None:
        values, rows, columns = laplace.inner_hessian(par)
        off = rows != columns
        self._size = size
        self._entries = np.append(values, values[off]), np.append(rows, columns[off]), np.append(columns, rows[off])

    @cached_property
    def _parts(self) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array, Array]:
        (values, rows, columns), size = self._entries, self._size
        whole = scipy.sparse.csr_array((values, (rows, columns)))
        return whole[:size, :size], whole[size:, :size], -np.linalg.inv(whole[size:, size:].toarray())

    def __matmul__(self, x: Array) -> Array:
        sparse, side, weights = self._parts
        return np.asarray(sparse @ x + side.T @ (weights @ (side @ x)))

    def entries(self) -> tuple[Array, NDArray[np.integer], NDArray[np.integer]]:
        """Values, rows and columns."""
        if self._entries[1].max() < self._size:
            return self._entries
        sparse, side, weights = self._parts
        if (width := int(np.diff(side.indptr).max())) > _WIDEST_DENSE:
            raise TooLargeError(
                f"a sum over {width} random effects makes their precision dense, and it is formed for at most "
                f"{_WIDEST_DENSE}; `draws` and `covariance` do not need it"
            )
        whole = scipy.sparse.coo_array(sparse + side.T @ scipy.sparse.csr_array(weights) @ side)
        return whole.data, whole.row, whole.col


def joint_precision(solution: Solution) -> scipy.sparse.csc_array:
    """With H and G the joint objective's second derivatives in (u, u) and (u, theta), it has the blocks H, G and
    G' H^-1 G + the marginal's Hessian."""
    problem, outer = solution.problem, _outer_hessian(solution)
    laplace = solution.laplace()
    if not (laplace and solution.conditional):
        return scipy.sparse.csc_array(outer)
    inner, inner_rows, inner_columns = InnerHessian(laplace, solution.par, problem.random.size).entries()
    mixed = laplace.mixed_hessian(solution.par)
    outer = outer - mixed.T @ solution.conditional.slopes
    # The parameters' order, without the gaps that updatable data leave.
    free = np.union1d(problem.fixed, problem.random)
    fixed, random = np.searchsorted(free, problem.fixed), np.searchsorted(free, problem.random)
    (i, j), (k, m) = mixed.nonzero(), np.indices(outer.shape).reshape(2, -1)
    values = np.concatenate([inner, mixed[i, j], mixed[i, j], ((outer + outer.T) / 2).ravel()])
    rows = np.concatenate([random[inner_rows], random[i], fixed[j], fixed[k]])
    columns = np.concatenate([random[inner_columns], fixed[j], random[i], fixed[m]])
    return scipy.sparse.csc_array((values, (rows, columns)))


def _outer_hessian(solution: Solution) -> Array:
    curvature, native, fixed = solution.optimum.curvature, solution.problem.native, solution.problem.fixed
    if curvature.axes.shape[1] < len(fixed):
        return difference_hessian(Function(solution.marginal(), native.lower[fixed], native.upper[fixed]), solution.par)
    inverse = np.linalg.inv(curvature.axes / curvature.scales[:, None]) / curvature.scales
    return np.asarray(inverse.T * curvature.signs @ inverse)


def draws(solution: Solution, count: int, seed: int | None) -> dict[str, Any]:
    problem, curvature = solution.problem, solution.optimum.curvature
    count, generator = whole_number("count", count, 1), np.random.default_rng(seed)
    shifts = curvature.axes @ generator.standard_normal((curvature.axes.shape[1], count))
    points = np.repeat(solution.point[None], count, axis=0).T
    points[problem.fixed] += shifts
    if conditional := solution.conditional:
        noise = generator.standard_normal((count, problem.random.size)).T
        points[problem.random] += conditional.slopes @ shifts + conditional.precision.solve_root(noise)
    quantities = _core.Quantities(problem.native)
    values = np.empty((count, quantities.size))
    quantities.evaluate(points, values.T)
    values[:, np.isnan(standard_errors(curvature, solution.quantities))] = np.nan
    return problem.split(values)

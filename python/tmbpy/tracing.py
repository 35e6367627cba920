"""Records a NumPy expression in one variable as a formula for the core."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from tmbpy._core import Formula, Op

_OPERATORS = {
    np.add: Op.add,
    np.subtract: Op.sub,
    np.multiply: Op.mul,
    np.divide: Op.div,
    np.negative: Op.neg,
    np.exp: Op.exp,
    np.log: Op.log,
    np.log1p: Op.log1p,
    np.tanh: Op.tanh,
}


class _Symbol(NDArrayOperatorsMixin):
    def __init__(self, formula: Formula, node: int) -> None:
        self.formula, self.node = formula, node

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> "_Symbol":
        nodes = [_node(self.formula, operand) for operand in operands]
        return _Symbol(self.formula, self.formula.apply(_OPERATORS[ufunc], nodes[0], nodes[-1]))


def _node(formula: Formula, value: Any) -> int:
    return value.node if isinstance(value, _Symbol) else formula.constant(value)


def trace(function: Callable[[Any], Any]) -> Formula:
    formula = Formula()
    result = _node(formula, function(_Symbol(formula, formula.input())))
    formula.apply(Op.add, result, formula.constant(0))  # the result has to come last
    return formula

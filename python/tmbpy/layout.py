"""A recorded template's parameters and ADREPORTs, as plain values."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tmbpy import _core


@dataclass(frozen=True, eq=False)
class Block:
    """A parameter, or data that are inputs of the tape."""

    random: bool
    updatable: bool
    input_count: int
    inputs: NDArray[np.int32]  # for each element, its place in a point; -1 where `map` fixes it

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and self.random == other.random and np.array_equal(self.inputs, other.inputs)


class Layout(NamedTuple):
    blocks: dict[str, Block]
    shapes: dict[str, tuple[int, ...]]  # of the parameters, and then of the ADREPORTs
    fixed: NDArray[np.int32]  # places in a point
    random: NDArray[np.int32]

    @classmethod
    def of(cls, native: _core.Problem) -> Self:
        return cls(
            {each.name: Block(each.random, each.updatable, each.input_count, each.inputs) for each in native.blocks},
            {quantity.name: tuple(quantity.shape) for quantity in native.quantities},
            native.inputs(False),
            native.inputs(True),
        )

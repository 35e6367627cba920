"""Seeds for the native generators, from NumPy's seed sequences."""

import numpy as np

Seed = int | np.random.SeedSequence | np.random.Generator | None


def template_seed(sequence: np.random.SeedSequence) -> int:
    return int(sequence.generate_state(1, np.uint64)[0])


def chain_seed(sequence: np.random.SeedSequence) -> list[int]:
    return [int(word) for word in sequence.generate_state(8)]

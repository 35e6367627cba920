"""Maximum likelihood: the optimiser, the curvature at its result, and the verdict."""

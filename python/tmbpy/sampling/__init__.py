"""NUTS: the target, the two engines, the diagnostics and the result."""

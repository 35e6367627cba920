"""Simulation studies: `run` a task over settings and replicates, and summarise its `performance`."""

from tmbpy.simulation.performance import performance
from tmbpy.simulation.runner import FailedReplicateWarning, run

__all__ = ["FailedReplicateWarning", "performance", "run"]

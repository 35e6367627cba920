"""Cao and Tufto (2021), "Bayesian inference with tmbstan for a state-space model with VAR(1) state equation",
arXiv 2101.05635."""

from .broods import Broods
from .study import PAPER, QUICK, Size, reproduce

__all__ = ["PAPER", "QUICK", "Broods", "Size", "reproduce"]

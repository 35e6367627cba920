"""Brehm et al. (2021), "Selection of inverse gamma and half-t priors for hierarchical models", arXiv 2108.12045."""

from .study import PAPER, QUICK, Size, reproduce

__all__ = ["PAPER", "QUICK", "Size", "reproduce"]

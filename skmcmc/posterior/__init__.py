"""What is done with draws: diagnostics and the summary table."""

from .summary import Summary

__all__ = ["Summary"]

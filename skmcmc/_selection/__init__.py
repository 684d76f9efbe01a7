"""Sampling under the selection priors, a column at a time."""

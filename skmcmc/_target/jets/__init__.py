"""Subsampling for a likelihood that has parameters of its own.

A row's jet is its expansion to second order, in its predictor and in those. The light
rows' jets are summed once, and only their remainders are sampled.
"""

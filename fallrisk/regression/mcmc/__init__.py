"""Drawing from a logistic model's posterior: a matrix and a prior in, and converged chains out.

Start at `sampler`, which tries `independence` sampling first and then `nuts`.
"""

"""Drawing from a logistic model's posterior, given only a matrix. Knows nothing of tables."""

"""Logistic models: maximum likelihood, Bayesian, random intercept."""

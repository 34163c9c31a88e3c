"""Bayesian logistic risk models for a table of patients, from screening to validation."""

"""Guesses at what unmapped codes mean, for a person to accept or reject."""

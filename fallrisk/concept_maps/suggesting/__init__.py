"""Guesses at what unmapped codes mean, for a person to accept or reject."""

from fallrisk.concept_maps.suggesting.review import Unmapped, review_table
from fallrisk.concept_maps.suggesting.suggester import Suggester

__all__ = ["Suggester", "Unmapped", "review_table"]

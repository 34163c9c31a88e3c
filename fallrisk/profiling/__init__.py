"""Comparing units and hospitals."""

"""Comparing units after allowing for their patients' risks."""

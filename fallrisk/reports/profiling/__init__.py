"""Comparisons of units come in, and pages without small counts go out. Start at `cards`."""

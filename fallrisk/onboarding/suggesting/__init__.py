"""Unmapped codes come in, and map lines go out, for a person to accept or reject.

Start at `review`, which asks `suggester` about each code.
"""

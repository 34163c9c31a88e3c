"""A regression `Analysis` in, and a folder with its report, tables and models out.

Start at `page`.
"""

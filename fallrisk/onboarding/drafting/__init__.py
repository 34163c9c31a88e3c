"""A hospital's tables come in, and a first site file goes out. Start at `site_file`.

Settings are guessed from names and first rows. What cannot be known is asked.
"""

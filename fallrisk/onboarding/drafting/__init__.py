"""A first site file, guessed from a hospital's tables. What cannot be known is asked."""

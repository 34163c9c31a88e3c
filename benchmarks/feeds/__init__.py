"""Changes to a hospital's feeds, and whether the daily job marks the patients that they affect."""

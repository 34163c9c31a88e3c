"""A `Study` comes in, and its report and tables go out. Start at `page`."""

from .target import Target as Target

from .diagnostics import autocovariance as autocovariance

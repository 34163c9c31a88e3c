"""The daily job, its store, and monitoring."""

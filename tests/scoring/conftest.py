from tests.etl.conftest import site_file

__all__ = ["site_file"]

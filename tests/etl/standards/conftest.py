import pytest

from fallrisk.etl import build_windows, load_site
from tests.etl.conftest import Built
from tests.etl.standards.exports import MAP, write_site


@pytest.fixture
def built(tmp_path):
    """Builds the windows of a site whose source `chart` is the named view."""

    def build(settings, view=None, map_lines=MAP, **chart):
        events = {"chart": {"view": view, "covers": {"silence": "any"}} | chart} if view else {}
        lines = map_lines if view else "source,code,concept\n"
        site = {"stays": {"view": "stays"}, "events": events} | settings
        return Built(build_windows(load_site(write_site(tmp_path, site, lines))))

    return build

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pydantic
import pytest

from fallrisk.etl.site.settings import Reporting


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "UTC", "Pacific/Pago_Pago"])
def test_a_lag_never_counts_a_day_that_ended_more_lately(zone):
    reporting = Reporting.model_validate({"from": "2014-09-01", "lag": "7d"})
    age = timedelta(seconds=datetime.now(ZoneInfo(zone)).timestamp() - reporting.bounds(zone)[1])
    assert timedelta(days=7) <= age < timedelta(days=7, hours=51)


@pytest.mark.parametrize("ending", [{}, {"lag": "7d", "until": "2015-01-01"}, {"lag": "soon"}])
def test_reports_end_in_exactly_one_way(ending):
    with pytest.raises(pydantic.ValidationError):
        Reporting.model_validate({"from": "2014-09-01"} | ending)

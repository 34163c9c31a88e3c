"""An export's records of a fall whose answer is not understood. Each may be a fall, or a denial."""

import numpy as np

from fallrisk.etl.records.events import Findings
from fallrisk.etl.records.fall_placement import place_reports
from fallrisk.etl.records.notices import AnswerNote
from fallrisk.etl.records.site_records import SiteRecords
from fallrisk.etl.rows import Account, read_whole
from fallrisk.etl.sources import STANDING, UNCLEAR


def read_unclear_falls(records: SiteRecords) -> dict[str, Findings]:
    """By source. They were set aside with the reports, and are read again only if there are any."""
    site, stays, account = records.site, records.stays, records.account
    falls = site.settings.falls
    if not falls or not any(table.view for table in falls.reports.values()):
        return {}
    fates = account.table().query("kind == 'fall reports'")
    found = {}
    for name in fates.loc[fates["fate"].str.endswith(UNCLEAR), "source"]:
        table = falls.reports[name]
        table = table.model_copy(update={"keep": table.keep | {STANDING: (UNCLEAR,)}})
        rows = read_whole(stays.source(site, table, "fall reports", name), Account())
        stay = place_reports(rows, table, falls, stays).stay
        start, end, _ = rows.times("time")
        row = np.flatnonzero(rows.kept)
        found[name] = Findings(
            row=row,
            value=np.ones(len(row), np.int8),
            stay=stay[row],
            time=end[row],
            known=rows.known(end)[row],
            dated=(start < end)[row],
            withdrawn=rows.times("retracted").end[row],
        )
        account.note(AnswerNote.UNCLEAR_FALLS(name, len(row)))
    return found

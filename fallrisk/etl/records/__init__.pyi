from .event_rows import EventRows as EventRows, Timing as Timing
from .events import Feed as Feed, Findings as Findings, Part as Part, read_feed as read_feed
from .fall_placement import LostReports as LostReports
from .falls import INJURIES as INJURIES, FallRecords as FallRecords
from .notices import AnswerNote as AnswerNote
from .observations import (
    Measurement as Measurement,
    Observations as Observations,
    Observed as Observed,
)
from .site_records import (
    SiteRecords as SiteRecords,
    read_and_summarise as read_and_summarise,
    read_records as read_records,
)
from .stays import LONGEST_STAY as LONGEST_STAY, Stays as Stays, read_stays as read_stays
from .unclear_falls import read_unclear_falls as read_unclear_falls
from .units import settled_units as settled_units
from .wards import WardTimeline as WardTimeline

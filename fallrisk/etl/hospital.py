"""Everything that is read from a site's sources."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from fallrisk.etl.account import Account
from fallrisk.etl.events import Feed, facts_feed, read_feed
from fallrisk.etl.falls import FallRecords, read_falls
from fallrisk.etl.records import Records
from fallrisk.etl.scope import EVERYTHING, Scope
from fallrisk.etl.site import Site
from fallrisk.etl.stays import Stays, read_stays
from fallrisk.etl.wards import Wards, read_wards


class Hospital(NamedTuple):
    site: Site
    stays: Stays
    wards: Wards
    feeds: list[Feed]
    falls: FallRecords | None
    account: Account


Look = Callable[[Stays, FallRecords | None, Records], object]
Reader = Callable[[Account], Feed]


def _in_turn(readers: Sequence[Reader], account: Account) -> list[Feed]:
    return [read(account) for read in readers]


def read_hospital(
    site: Site,
    scope: Scope = EVERYTHING,
    look: Look | None = None,
    read_all: Callable[[Sequence[Reader], Account], list[Feed]] = _in_turn,
) -> Hospital:
    """Read at least the records that bear on the scope.

    `look` is shown each part of each source of events, in a thread. What it returns is that part's
    `seen`.
    """
    settings, account, about_falls = site.settings, Account(), Account()
    stays = read_stays(site, account, scope)
    wards = read_wards(site, stays, account)
    falls = read_falls(site, settings.falls, stays, about_falls) if settings.falls else None
    shown = partial(look, stays, falls) if look else None
    readers = [partial(read_feed, site, name, stays, look=shown) for name in settings.events]
    readers += [partial(facts_feed, site, stays)] if stays.facts else []
    feeds = read_all(readers, account)
    account.absorb(about_falls)
    return Hospital(site, stays, wards, feeds, falls, account)

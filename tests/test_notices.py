import pytest

from fallrisk.notices import Kind


class Example(Kind):
    FIRST = "{count} rows of {source} were skipped: {names:2}."


@pytest.mark.parametrize(
    ("count", "shown"),
    [(0, "0"), (1, "fewer than 5"), (4, "fewer than 5"), (5, "5"), (1200, "1,200")],
)
def test_a_small_count_is_hidden_wherever_the_wording_puts_it(count, shown):
    notice = Example.FIRST("drugs", count, names=["a", "{b}", "c"])
    assert notice.words(min_patients=5) == f"{shown} rows of drugs were skipped: a, {{b}}, ...."
    assert str(notice).startswith(f"{count:,} rows")

from datetime import timedelta
from typing import Any

import pytest

from fallrisk.errors import InputError
from fallrisk.settings import Duration, Settings, read_settings


class Example(Settings):
    words: tuple[str, ...] = ()
    wait: Duration = timedelta(0)
    anything: Any = None


def read(tmp_path, text):
    (tmp_path / "s.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_settings(tmp_path / "s.yaml", Example)


def test_values_stay_as_typed(tmp_path):
    found = read(tmp_path, '\ufeffwords: [no, 07:00, 0150, 1.10, null, ""]\r\nwait: 1.5 D\r\n')
    assert found.words == ("no", "07:00", "0150", "1.10", "null", "")
    assert found.wait == timedelta(hours=36)


def test_a_tag_makes_no_object(tmp_path):
    assert read(tmp_path, "anything: !!python/object/apply:int [1]").anything == ["1"]


def test_all_mistakes_are_reported_together(tmp_path):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, "words: [a]\nwait: 5\nword: b\n")
    places = [line.partition("s.yaml, ")[2][:12] for line in str(refusal.value).splitlines()]
    assert places == ["line 2: wait", "line 3: word"]


MULTIPLYING = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join(9 * [f'*a{n}'])}]\n" for n in range(9)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "the file is empty"),
        ("just words\n", "expected settings here"),
        ("wait: 1h\nwait: 2h\n", "lines 1 and 2: 'wait' is set twice"),
        ("wait: 1h\nwords:\n", "line 2: 'words' has no value"),
        ("wait: 1h\n\twords: [a]\n", "line 2: not YAML"),
        ("wait: 1h\n---\nwait: 2h\n", "line 2: not YAML"),
        ("wait: \0", "a control character"),
        ("[a]: b\n", "must be plain text"),
        ("words: [é]".encode("cp1252"), "Save it as UTF-8"),
        ("anything: " + "[" * 21 + "]" * 21, "may nest 20 deep"),
        ("anything: " + "[" * 50_000, "nest"),
        ("anything: &a [*a]", "may nest 20 deep"),
        (MULTIPLYING, "200,000 values"),
        ("#" * 2**21 + "\n", "at most 2 MB"),
    ],
    ids=lambda value: repr(value[:14]),
)
def test_what_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"s\.yaml.*{message}"):
        read(tmp_path, text)


def test_a_file_that_may_not_be_read_is_named(tmp_path, monkeypatch):
    def deny(*_, **__):
        raise PermissionError(13, "Permission denied")

    (path := tmp_path / "site.yaml").touch()
    monkeypatch.setattr(type(path), "read_text", deny)
    with pytest.raises(InputError, match=r"site\.yaml: cannot be read \(Permission denied\)"):
        read_settings(path, Settings)

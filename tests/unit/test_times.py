from datetime import UTC, datetime

import pytest

from ansible_collections.kube.api.plugins.module_utils._times import format_time, parse_time, standard_form


@pytest.mark.parametrize(
    ("typed", "standard", "to_the_microsecond"),
    [
        ("2030-01-31T12:00:00Z", "2030-01-31T12:00:00Z", "2030-01-31T12:00:00.000000Z"),
        (" 2030-01-31 12:00 UTC", "2030-01-31T12:00:00Z", "2030-01-31T12:00:00.000000Z"),
        ("2030-01-31t13:00:00.0000001+0100", "2030-01-31T13:00:00.0000001+01:00", "2030-01-31T13:00:00.000000+01:00"),
    ],
)
def test_spellings_of_one_moment(typed, standard, to_the_microsecond):
    assert (standard_form(typed), standard_form(typed, microseconds=True)) == (standard, to_the_microsecond)
    assert format_time(parse_time(typed).astimezone(UTC)) == "2030-01-31T12:00:00Z"
    assert parse_time(typed) == datetime(2030, 1, 31, 12, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2030-01-31", "2030-01-31T12:00:00", "2030-13-31T12:00:00Z", ""])
def test_what_is_no_time(text):
    with pytest.raises(ValueError, match=r"not a time|month"):
        parse_time(text)

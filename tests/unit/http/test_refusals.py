import pytest

from ansible_collections.kube.api.plugins.module_utils._http.refusals import server_warnings


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        ('299 - "a, \\"b\\"", 299 agent "c" "Mon, 1 Jan 2024"', ['a, "b"', "c"]),
        ('199 - "other", 299 - "", 299 - "kept"', ["kept"]),
        ('299 - "first", nonsense, 299 - "dropped"', ["first"]),
        ('299 - "na\xc3\xafve"', ["naïve"]),
    ],
)
def test_warning_headers(header, texts):
    assert server_warnings(header, secret=False) == texts


def test_a_warning_about_a_secret_is_withheld():
    assert "hunter2" not in server_warnings('299 - "the password hunter2 is weak"', secret=True)[0]

"""A value that stands where a Secret's file or key belongs is shown nowhere."""

import base64
import json
import random

import pytest

from tests.support.ansible import task
from tests.support.markers import assert_clean

LIKE_A_PATH = "s3cret/pass.word"
# As `openssl rand -base64` wraps them, with two signs of padding and with one.
WRAPPED = [base64.b64encode(random.Random(0).randbytes(size)).decode() for size in (64, 65)]


def test_a_value_in_place_of_a_path(space, either_way, tmp_path):
    (tmp_path / "real").write_text("A=1")
    slips = {
        "files[1]": {"files": ["real", "password={{ pw }}"]},
        "files[0]": {"files": ["/{{ pw }}"]},
        "env_file[0]": {"env_file": "{{ pw }}"},
        "tls.certificate": {"tls": {"certificate": "{{ pw }}", "key": "real"}},
        "tls.key": {"tls": {"certificate": "real", "key": "{{ pw }}"}},
    }
    tasks = [
        task("secret", {"namespace": space.name, "name": "a", **each}, ignore_errors=True) for each in slips.values()
    ]
    ansible = either_way(space)
    ansible.environment.update(PW=LIKE_A_PATH, ANSIBLE_LOG_PATH=str(tmp_path / "log"), ANSIBLE_LOG_VERBOSITY="6")

    run = ansible.play(tasks, "-vvvvv", vars={"pw": "{{ lookup('env', 'PW') }}"})

    assert_clean(run.output + (tmp_path / "log").read_text(), LIKE_A_PATH)
    assert [result["msg"].partition(":")[0] for result in run.results] == [f"Could not read {each}" for each in slips]


def test_a_config_map_names_its_missing_file(space):
    assert "conf/missing.ini" in space.fails("config_map", name="a", files=["key=conf/missing.ini"])


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("one", "second-line"),
        ('"one', 'second-line=x"'),
        ("'one", "second-line=x\nlast=y'"),
        *((each[:64], each[64:]) for each in WRAPPED),
    ],
)
def test_a_value_of_several_lines_in_an_env_file(space, tmp_path, first, rest):
    (path := tmp_path / "app.env").write_text(f"A=1\nKEY={first}\n{rest}\n")
    result = space.run("secret", name="a", env_file=str(path), diff=True)
    assert_clean(json.dumps(result), rest.partition("=")[0])
    assert ("several lines" in result["msg"], space.names("secrets")) == (True, [])
    space.ok("config_map", name="a", env_file=str(path))


def test_lines_that_only_resemble_such_a_value(space, tmp_path):
    values = {"OPEN": '"a', "QUOTED": '"b"', "LONG": "f" * 64, "NOTHING": "", "Mix": ""}
    (path := tmp_path / "app.env").write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    space.ok("secret", name="a", env_file=str(path))
    assert {name: base64.b64decode(value).decode() for name, value in space.get("secrets/a")["data"].items()} == values

"""Large inputs. Work that grew faster than linearly would run into the tests' timeout."""

import json
import random

import pytest

from tests.support.ansible import task
from tests.support.objects import config_map


def dashboard(panels, colour):
    panel = {"type": "graph", "grid": {"h": 8, "w": 12}, "options": dict.fromkeys("abcdefgh", True), "colour": colour}
    return json.dumps({"panels": [{**panel, "id": number % 7} for number in range(panels)]}, indent=2)


@pytest.mark.timeout(15, func_only=True)
def test_an_error_about_a_large_secret(space):
    space.add("secrets", "a", stringData={"k": "x" * 700_000})
    assert 'unknown field "oops"' in space.fails("patch_core_v1_namespaced_secret", name="a", body={"oops": 1})


@pytest.mark.timeout(15, func_only=True)
def test_a_diff_with_a_change_in_each_panel(space):
    space.add("configmaps", "a", data={"k": dashboard(2800, "red")})
    (diff,) = space.ok("apply", definition=config_map("a", k=dashboard(2800, "blue")), force=True, diff=True)["diff"]
    edits = {line.replace(" ", "") for line in diff["prepared"].splitlines()[2:] if line[0] in "+-"}
    assert edits == {'-"colour":"red",', '+"colour":"blue",'}


@pytest.mark.parametrize(("size", "register"), [(360_000, {"register": "kept"}), (900_000, {})])
def test_a_whole_result_fits_into_awx(space, ansible, tmp_path, size, register):
    text = "\n".join(random.Random(1).randbytes(size // 2).hex(" ", 20).split())[:size]
    (tmp_path / "big.json").write_text(json.dumps(config_map("a", k=text)))
    create = task("create_core_v1_namespaced_config_map", {"namespace": space.name, "body": "big.json"}, **register)
    (result,) = ansible(space).play([create], "--diff").results
    assert (len(json.dumps(result)) < 700_000, bool(result["diff"]), "resource" in result) == (
        True,
        True,
        bool(register),
    )


def test_a_folder_with_links_to_itself(space, tmp_path):
    (tmp_path / "a.yml").write_text(json.dumps(config_map("a")))
    for name in ("one", "two"):
        (tmp_path / name).symlink_to(".")
    assert len(space.ok("apply", src=str(tmp_path), recursive=True)["objects"]) == 1


def test_a_body_over_the_limit_is_not_sent(space, gateway):
    assert "3 MiB" in space.fails("apply", definition=config_map("a", k="x" * 3_200_000), kube_api=gateway.url)
    assert gateway.count("PATCH") == 0


@pytest.mark.parametrize("is_registered", [False, True])
def test_the_k8s_modules_diff_fits_beside_its_result(space, is_registered):
    text = "\n".join(random.Random(1).randbytes(185_000).hex(" ", 20).split())
    result = space.ok("k8s", definition=config_map("a", k=text), diff=True, is_registered=is_registered)
    assert (len(json.dumps(result)) < 700_000, bool(result["diff"]), bool(result["result"])) == (True, True, True)

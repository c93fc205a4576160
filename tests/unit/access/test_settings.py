"""Which setting wins, among options, variables and a kubeconfig."""

import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._access.settings import choose_access
from ansible_collections.kube.api.plugins.module_utils._context import Context
from ansible_collections.kube.api.plugins.module_utils._errors import KubeError
from ansible_collections.kube.api.plugins.module_utils._memory_snapshot import empty_memory
from ansible_collections.kube.api.plugins.module_utils._options import ConnectionOptions

AWX = {"K8S_AUTH_HOST": "awx.invalid", "K8S_AUTH_API_KEY": "awx"}


@pytest.fixture
def choose(tmp_path):
    for name in ("default", "named"):
        config = {
            "current-context": name,
            "contexts": [{"name": each, "context": {"cluster": each, "user": each}} for each in (name, "second")],
            "clusters": [{"name": each, "cluster": {"server": f"{each}.invalid"}} for each in (name, "second")],
            "users": [{"name": each, "user": {"token": each}} for each in (name, "second")],
        }
        (tmp_path / name).write_text(json.dumps(config))

    def chosen(options, variables):
        access = choose_access(
            ConnectionOptions(options), Context({"KUBECONFIG": "default", **variables}, tmp_path, empty_memory())
        )
        return access.server.removeprefix("https://"), access.credential.authorization.removeprefix("Bearer ")

    return chosen


@pytest.mark.parametrize(
    ("options", "variables", "server", "token"),
    [
        ({}, {}, "default.invalid", "default"),
        ({}, AWX, "awx.invalid", "awx"),
        ({}, {"K8S_AUTH_KUBECONFIG": "named"}, "named.invalid", "named"),
        ({}, {"K8S_AUTH_CONTEXT": "second"}, "second.invalid", "second"),
        ({}, {"K8S_AUTH_API_KEY": "awx"}, "default.invalid", "awx"),
        ({"token": "own"}, AWX, "awx.invalid", "own"),
        ({"kube_api": "awx.invalid"}, AWX, "awx.invalid", "awx"),
        ({"kube_api": "other.invalid"}, AWX, "other.invalid", ""),
        ({"kube_api": "other.invalid"}, {}, "other.invalid", ""),
        ({"kubeconfig": "named"}, AWX, "named.invalid", "named"),
        ({"context": "second"}, AWX, "second.invalid", "second"),
        ({"context": "named"}, {"K8S_AUTH_KUBECONFIG": "named"}, "named.invalid", "named"),
        ({"kubeconfig": "named", "kube_api": "other.invalid", "token": "own"}, {}, "other.invalid", "own"),
    ],
)
def test_the_server_and_its_token(choose, options, variables, server, token):
    assert choose(options, variables) == (server, token)


@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        ({"kubeconfig": "named", "kube_api": "other.invalid"}, {}, "are for https://named.invalid"),
        ({"in_cluster": True, "context": "second"}, {}, "cannot be combined"),
        ({}, {"K8S_AUTH_HOST": " "}, "set but blank"),
        ({"kube_api": "http://other.invalid", "token": "own"}, {}, "without encryption"),
    ],
)
def test_refusals(choose, options, variables, words):
    with pytest.raises(KubeError, match=words):
        choose(options, variables)

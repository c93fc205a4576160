"""The items of a loop share a connection, and nothing else."""

from tests.support.ansible import task
from tests.support.objects import config_map

CREATE = "create_core_v1_namespaced_config_map"


def behind(ansible, space, gateway):
    runner = ansible(space)
    runner.environment["K8S_AUTH_HOST"] = gateway.url
    return runner


def test_a_loop_has_one_connection_and_two_requests_an_item(space, gateway, ansible):
    arguments = {"namespace": space.name, "definition": config_map("{{ item }}")}
    for module, names in (("apply", list("abcdef")), ("k8s", list("ghijkl"))):
        gateway.seen.clear()
        assert behind(ansible, space, gateway).play([task(module, arguments, loop=names)]).changes == [True]
        assert (len(gateway.seen), len({seen.port for seen in gateway.seen})) == (12, 1)
    assert len(space.names("configmaps")) == 12


def test_each_item_has_its_own_credentials_and_dry_run(space, gateway, ansible):
    pair = space.cluster.authority.issue("dave")
    items = [
        {"name": "real"},
        {"name": "rehearsed", "dry_run": True},
        {"name": "as-nobody", "impersonate_user": "nobody"},
        {"name": "wrong-token", "token": "wrong"},
        {
            "name": "as-dave",
            "kube_api": space.cluster.url,
            "client_cert": str(pair.certificate),
            "client_key": str(pair.key),
        },
        {"name": "real-again"},
    ]
    arguments = {name: f"{{{{ item.{name} | default(omit) }}}}" for item in items for name in item}
    arguments.update(namespace=space.name, ca_file=str(space.cluster.ca_file))
    run = behind(ansible, space, gateway).play([task(CREATE, arguments, loop=items)])
    assert space.names("configmaps") == ["real", "real-again"]
    assert all(words in run.words for words in ('User \\"nobody\\"', 'User \\"dave\\"', "not authenticated"))


def test_a_connection_never_crosses_a_fork(space, gateway, ansible):
    # Ansible works out a play's name in its own process, before it forks.
    name = f"{{{{ query('kube.api.resources', api_version='v1', kind='Secret', namespace='{space.name}') }}}}"
    tasks = [task(CREATE, {"namespace": space.name, "name": each}) for each in "ab"]
    assert behind(ansible, space, gateway).play(tasks, name=f"play {name}").changes == [True, True]
    ports = [{seen.port for seen in gateway.seen if what in seen.path} for what in ("secrets", "maps/a", "maps/b")]
    assert len(set.union(*ports)) == sum(map(len, ports)) >= 3

"""What is not drift, and what a repair leaves unchanged."""

import pytest

from ansible_collections.kube.api.plugins.module_utils._helm import drift
from tests.support.ansible import task
from tests.support.markers import GIVEN, assert_clean
from tests.support.objects import config_map, manifest, workload_spec


def build_deployment(**container):
    containers = [{"name": "main", "image": "web:1", **container}, {"name": "proxy", "image": "proxy:1"}]
    return manifest("apps/v1", "Deployment", "web", spec=workload_spec(containers=containers, hostNetwork=False))


def edit_as_controller(space, path, **values):
    """Each keyword is a JSON pointer without its leading slash. None removes the field."""
    patch = [
        {"op": "remove" if value is None else "add", "path": f"/{pointer}", "value": value}
        for pointer, value in values.items()
    ]
    reply = space.cluster.request("PATCH", f"{space.path(path)}?fieldManager=controller", patch, "json")
    assert reply.ok, reply.text


def test_a_concurrent_update_by_a_controller_is_not_drift(helm4, monkeypatch):
    helm4.edit({"templates/web.yaml": build_deployment()})
    helm4.ok()
    send_patch, updates = drift.send_patch, []

    def update_and_send_patch(*arguments, **options):
        marker = str(len(updates))
        conditions = [{"type": "Probe", "status": "True", "message": marker}]
        updates.append(helm4.space.patch("deployments/web/status", status={"conditions": conditions}))
        helm4.space.patch("deployments/web", metadata={"annotations": {"observed": marker}})
        return send_patch(*arguments, **options)

    monkeypatch.setattr(drift, "send_patch", update_and_send_patch)
    result = helm4.ok(repair_drift=True)
    assert (result["drift"], result["changed"], bool(updates)) == ([], False, True)
    helm4.space.patch("deployments/web", spec={"replicas": 7})
    assert [each["fields"] for each in helm4.ok()["drift"]] == [["spec.replicas"]]


def test_ignored_fields_are_not_drift_and_survive_a_repair(helm):
    space, containers = helm.space, "spec/template/spec/containers"
    parts = [{"name": "a", "size": 1, "mode": "chart"}, {"name": "b", "size": 1}]
    data = {"a.conf": "chart", "removed": "chart", "unchanged": "chart", "other": "chart"}
    helm.edit(
        {
            "templates/web.yaml": build_deployment(),
            "templates/g.yaml": manifest("cases.example.com/v1", "Gadget", "g", spec={"parts": parts}),
            **{f"templates/{name}.yaml": config_map(name, **data) for name in ("ignored", "bystander")},
        }
    )
    ignore_fields = [
        {"kind": "Deployment", "name": "web", "path": "spec.replicas"},
        {"kind": "Deployment", "path": "spec.template.spec.containers[name=proxy].image"},
        {"kind": "Gadget", "namespace": space.name, "path": "spec.parts[*].mode"},
        {"kind": "Gadget", "namespace": "other", "path": "spec"},
        *({"kind": "ConfigMap", "name": "ignored", "path": f"data['{key}']"} for key in list(data)[:3]),
    ]
    helm.arguments["ignore_fields"] = ignore_fields
    helm.ok()
    edit_as_controller(space, "deployments/web", **{"spec/replicas": 5, f"{containers}/1/image": "proxy:2"})
    edit_as_controller(space, "gadgets/g", **{"spec/parts/0/mode": "live", "spec/parts/1/mode": "added"})
    edit_as_controller(space, "configmaps/ignored", **{"data/a.conf": "live", "data/removed": None})
    helm.commands()
    result = helm.ok(repair_drift=True)
    assert (result["changed"], result["drift"], result.get("warnings"), helm.commands()) == (False, [], None, [])

    edit_as_controller(space, "deployments/web", **{f"{containers}/0/image": "web:2"})
    edit_as_controller(space, "gadgets/g", **{"spec/parts/1/size": 2})
    edit_as_controller(space, "configmaps/ignored", **{"data/other": "live"})
    edit_as_controller(space, "configmaps/bystander", **{"data/a.conf": "live"})
    assert {each["name"]: each["fields"] for each in helm.ok(repair_drift=True)["drift"]} == {
        "web": ["spec.template.spec.containers[0].image"],
        "g": ["spec.parts[1].size"],
        "ignored": ["data.other"],
        "bystander": ["data['a.conf']"],
    }
    spec = space.get("deployments/web")["spec"]
    images = [each["image"] for each in spec["template"]["spec"]["containers"]]
    assert (spec["replicas"], images) == (5, ["web:1", "proxy:2"])
    assert space.get("gadgets/g")["spec"]["parts"] == [parts[0] | {"mode": "live"}, parts[1] | {"mode": "added"}]
    assert space.get("configmaps/ignored")["data"] == {"a.conf": "live", "unchanged": "chart", "other": "chart"}
    assert space.get("configmaps/bystander")["data"] == data

    space.send("DELETE", "configmaps/ignored")
    assert (helm.changes(repair_drift=True), space.get("configmaps/ignored")["data"]) == ([True, False], data)


@pytest.mark.parametrize(
    ("ignore_fields", "message"),
    [
        ("", "ignore_fields is blank"),
        ([{"kind": "Deployment"}], "path"),
        ([{"kind": "Deployment", "name": "", "path": "spec"}], "ignore_fields[0].name is blank"),
        ([{"kind": "Deployment", "path": "/spec/replicas"}], "ignore_fields[0].path must be a path such as"),
        ([{"kind": "Deployment", "path": "spec..replicas"}], "ignore_fields[0].path must be a path such as"),
        (["spec.replicas"], "ignore_fields[0] must be a mapping"),
    ],
    ids=str,
)
def test_invalid_ignore_fields_are_refused_before_an_install(helm4, ignore_fields, message):
    assert message in helm4.fails(ignore_fields=ignore_fields)
    assert helm4.history() == []


def test_a_changed_port_number_is_repaired_and_helm_can_change_it_later(helm):
    def write_chart(number):
        services = {"named": {"name": "http", "port": number}, "unnamed": {"port": number}}
        for name, port in services.items():
            helm.edit({f"templates/{name}.yaml": manifest("v1", "Service", name, spec={"ports": [port]})})
        helm.edit({"templates/web.yaml": build_deployment(ports=[{"name": "http", "containerPort": number}])})

    def read_ports():
        container = space.get("deployments/web")["spec"]["template"]["spec"]["containers"][0]
        lists = [container["ports"], *(space.get(f"services/{name}")["spec"]["ports"] for name in ("named", "unnamed"))]
        return [[port.get("port") or port["containerPort"] for port in ports] for ports in lists]

    space = helm.space
    write_chart(80)
    helm.ok()
    edit_as_controller(space, "deployments/web", **{"spec/template/spec/containers/0/ports/0/containerPort": 81})
    edit_as_controller(space, "services/named", **{"spec/ports/0/port": 81, "spec/ports/-": {"name": "x", "port": 9}})
    edit_as_controller(space, "services/unnamed", **{"spec/ports/0/port": 81})
    assert helm.ok(repair_drift=True, check=True)["counts"]["configured"] == 3
    assert read_ports() == [[81], [81, 9], [81]]
    assert helm.changes(repair_drift=True) == [True, False]
    assert read_ports() == [[80], [80, 9], [80]]
    write_chart(82)
    helm.ok()
    assert list(map(sorted, read_ports())) == [[82], [9, 82], [82]]


def test_a_repair_that_the_server_refuses_names_the_remedy(helm4):
    helm4.edit({"templates/web.yaml": build_deployment(readinessProbe={"httpGet": {"port": 80}})})
    helm4.ok()
    probe = {"spec/template/spec/containers/0/readinessProbe": {"tcpSocket": {"port": 80}}}
    edit_as_controller(helm4.space, "deployments/web", **probe)
    assert "force: true" in helm4.fails(repair_drift=True)
    helm4.ok(force=True)
    assert helm4.ok()["drift"] == []


def test_a_playbook_reads_drift_and_shows_no_credential(helm4, either_way):
    values = {"token": GIVEN}
    helm4.edit({"templates/c.yaml": config_map("c", header="Bearer {{ .Values.token }}", ignored="chart")})
    helm4.ok(values=values)
    helm4.space.patch("configmaps/c", data={"header": "edited", "ignored": "live"})
    options = {"values": values, "repair_drift": True, "ignore_fields": [{"kind": "ConfigMap", "path": "data.ignored"}]}
    tasks = [
        task("helm", helm4.arguments | options, register="shop"),
        {"assert": {"that": "shop.drift[0].fields == ['data.header']"}},
    ]
    run = either_way(helm4.space).play(tasks, "--diff", "-v")
    assert (run.code, helm4.space.get("configmaps/c")["data"]) == (0, {"header": f"Bearer {GIVEN}", "ignored": "live"})
    assert_clean(run.output, GIVEN)

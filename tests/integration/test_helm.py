"""When a release changes: its inputs, other tools' releases, revisions, slips and drift."""

import json

import pytest

from tests.support.helm import RESTLESS, SETTINGS, SUBCHART, WEB, Helm, Repository, chart_files
from tests.support.markers import b64
from tests.support.objects import CRDS, config_map, crd, manifest, workload_spec
from tests.support.space import unique
from tests.support.switch import write

IS_UPGRADE = config_map("upgrade", upgrade="is {{ .Release.IsUpgrade }}")


def test_only_changed_inputs_make_a_revision(helm):
    helm.edit({"templates/login.yaml": RESTLESS, ".helmignore": "notes.txt", **SUBCHART})
    helm.space.add("configmaps", "bystander")
    first = helm.ok(values={"text": "a", "count": 1})
    login = helm.space.get("secrets/login")
    assert (first["changed"], first["status"]["chart"], first["status"]["revision"]) == (True, "shop-1.0.0", "1")
    helm.commands()
    again = helm.ok(values={"count": 1.0, "text": "a"})
    assert (again["changed"], again["drift"], "warnings" in again, helm.commands()) == (False, [], False, [])
    helm.edit({"notes.txt": "Helm ignores this."})
    assert (helm.changes(values={"text": "a", "count": 1}), helm.space.get("secrets/login")) == ([False] * 2, login)

    assert helm.changes(set_values=[{"value": "text=b"}]) == [True, False]
    helm.edit({"templates/settings.yaml": f"{SETTINGS}  added: here\n"})
    assert helm.changes(set_values=[{"value": "text=b"}]) == [True, False]
    helm.edit({"charts/cache/templates/size.yaml": config_map("cache", size="large")})
    assert helm.changes(set_values=[{"value": "text=b"}]) == [True, False]
    assert (helm.settings(), helm.space.get("configmaps/cache")["data"]) == (
        {"text": "b", "added": "here"},
        {"size": "large"},
    )

    helm.by_hand("rollback shop 2")
    assert helm.changes(set_values=[{"value": "text=b"}]) == [True, False]
    assert (len(helm.history()), helm.settings()["added"]) == (6, "here")
    assert helm.changes(state="absent") == [True, False]
    assert (helm.history(), helm.space.names("configmaps")) == ([], ["bystander"])


def test_a_subchart_counts_as_helm_loads_it(helm):
    login = "charts/cache/templates/login.yaml"
    helm.edit({**SUBCHART, login: RESTLESS, ".helmignore": "*.bak", "templates/upgrade.yaml": IS_UPGRADE})
    assert helm.changes() == [True, False]
    helm.edit({f"{login}.bak": "Helm ignores this."})
    assert helm.changes() == [False, False]
    helm.edit({login: RESTLESS.replace("random: {{ randAlphaNum 12", "random: {{ randAlphaNum 30")})
    assert helm.changes() == [True, False]
    assert len(helm.space.get("secrets/login")["data"]["random"]) == len(b64("x" * 30))


def test_a_persons_release_from_the_same_inputs_is_unchanged_and_their_upgrade_is_noticed(helm):
    helm.edit({"templates/login.yaml": RESTLESS, **SUBCHART})
    write(helm.folder, {"a.yaml": "text: file\nflag: yes\nlist: [1, 2]\ngone: null\n", "other/x": ""})
    helm.by_hand("install shop chart -f a.yaml --set list[1]=3")
    arguments = {"values_files": [str(helm.folder / "a.yaml")], "set_values": [{"value": "list[1]=3"}]}
    assert not helm.ok(**arguments, check=True)["changed"]
    assert not helm.ok(**arguments)["changed"]
    helm.commands()
    assert (helm.changes(**arguments), helm.commands(), helm.history()) == ([False] * 2, [], ["deployed"])

    # Their revision inherits our labels.
    write(helm.folder / "other", {**chart_files(), "templates/settings.yaml": f"{SETTINGS}  theirs: x\n"})
    helm.by_hand("upgrade shop other -f a.yaml --set list[1]=3")
    assert (helm.changes(**arguments), helm.settings()) == ([True, False], {"text": "file"})


GENERATED = """\
{{- $stored := lookup "v1" "Secret" .Release.Namespace "generated" }}
{{- $kept := dig "data" "kept" (randAlphaNum 12 | b64enc) $stored }}
apiVersion: v1
kind: Secret
metadata:
  name: generated
  annotations:
    checksum: {{ ternary $kept (randAlphaNum 12) (not (empty $stored)) | sha256sum | quote }}
    {{- if .Release.IsUpgrade }}
    upgraded: "yes"
    {{- end }}
data:
  kept: {{ $kept }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: certificates}
data:
  all: |
    {{- range until 3 }}
    {{- (genCA "shop" 1).Cert | nindent 4 }}
    {{- end }}
    last line
"""


def test_a_persons_release_keeps_what_its_subchart_has_generated_and_an_edit_there_is_noticed(helm):
    template = "charts/cache/templates/generated.yaml"
    helm.edit({**SUBCHART, template: GENERATED, "templates/upgrade.yaml": IS_UPGRADE})
    helm.by_hand("install shop chart")
    helm.edit({"charts/cache/templates/size.yaml": config_map("cache", size="large")})
    assert helm.ok(check=True)["changed"]
    helm.edit({**SUBCHART, template: GENERATED.replace("last line", "edited")})
    assert helm.ok(check=True)["changed"]
    helm.edit({template: GENERATED})
    assert (helm.ok()["changed"], helm.history()) == (False, ["deployed"])


def test_values_from_urls_that_differ_only_in_their_query_all_count(helm4, monkeypatch):
    with Repository(helm4) as server:
        monkeypatch.setenv("SSL_CERT_FILE", server.ca_file)
        server.files["/values.yaml?ref=base"] = b"{text: base, more: base}"
        server.files["/values.yaml?ref=live"] = b"{text: live}"
        helm4.ok(values_files=[f"{server.url}/values.yaml?ref={ref}" for ref in ("base", "live")])
    assert helm4.values() == {"text": "live", "more": "base"}


SETS = [
    ("raw", r"a.b=1,a.c=true,d=NULL,e=007,f=1.5,g=,h=-3,big=12345678"),
    ("raw", r"'x\.y.z=a\,b,l={1,two,false},m[1].k=v,m[0].k=2,n[0][1]=3,n[0][0]=deep,eq=a=b'"),
    ("string", "s=1,t={true,2}"),
    ("json", 'j={"k":[1,null]},a.b=5, j2=[]'.replace(" ", "")),
    ("literal", r"lit=a,b\c={d}"),
    ("raw", "odd=é\u2028😀\x7f"),
]


def test_set_values_mean_what_they_mean_to_helm(helm):
    write(helm.folder, {"note.txt": "two\nlines\n"})
    with_their_types = '{{ printf "%s %d" (toJson .Values) .Values | b64enc }}'
    helm.edit({"templates/all.yaml": "# {{ .Values.big }}\nkind: A\nall: " + with_their_types})
    sets = [*SETS, ("file", f"note={helm.folder}/note.txt")]
    flags = [f"--set{'' if sort == 'raw' else f'-{sort}'}={text.strip(chr(39))}" for sort, text in sets]
    given = [{"value_type": sort, "value": text} for sort, text in sets]
    arguments = {"chart_ref": str(helm.chart), "binary_path": str(helm.program), "release_namespace": helm.space.name}
    ours = helm.space.ok("helm_template", name="shop", set_values=given, **arguments)
    assert (ours["stdout"], ours["changed"]) == (helm.by_hand("template shop chart", *flags), False)
    assert "# 12345678" in ours["stdout"]


def test_a_number_that_moves_to_set_values_becomes_an_integer(helm):
    assert (helm.changes(values={"text": 3}), helm.changes(set_values=[{"value": "text=3"}])) == (
        [True, False],
        [False] * 2,
    )
    helm.ok(values={"text": 2_000_000})
    assert helm.settings() == {"text": "2e+06"}
    assert (helm.changes(set_values=[{"value": "text=2000000"}]), helm.settings()) == (
        [True, False],
        {"text": "2000000"},
    )


def test_an_integer_is_noticed_after_a_rollback_and_does_not_disturb_a_task_that_reuses_it(helm):
    integer = {"set_values": [{"value": "text=2000000"}]}
    helm.ok(values={"text": 2_000_000})
    helm.ok(**integer)
    helm.by_hand("rollback shop 1")
    assert (helm.changes(**integer), helm.settings()) == ([True, False], {"text": "2000000"})
    reusing = {"reset_values": False, "reuse_values": True}
    changes = [helm.ok(**reusing, **each)["changed"] for each in [integer, {"values": {"more": "x"}}] * 2]
    assert changes == [False, True, False, False]


def test_the_defaults_that_reuse_values_has_kept_go_with_that_option(helm):
    reusing = {"reset_values": False, "reuse_values": True}
    assert (helm.changes(**reusing), helm.changes()) == ([True, False], [False, False])
    helm.edit({"values.yaml": {"text": "new"}})
    assert (helm.changes(**reusing), helm.settings()) == ([False, False], {"text": "hello"})
    assert (helm.changes(), helm.settings()) == ([True, False], {"text": "new"})
    helm.edit({"values.yaml": {"text": "newer"}})
    assert (helm.changes(**reusing, values={"a": 1}), helm.settings()) == ([True, False], {"text": "new"})
    assert (helm.changes(reset_values=False), helm.settings()) == ([True, False], {"text": "newer"})
    helm.ok()
    helm.commands()
    assert (helm.changes(**reusing), helm.changes(), helm.commands()) == ([False] * 2, [False] * 2, [])


def test_reusing_values(helm):
    helm.ok(values={"text": "a", "more": "b"})
    reusing = {"reset_values": False, "reuse_values": True}
    assert helm.changes(**reusing, values={"text": "c"}) == [True, False]
    # Helm's first upgrade drops the stored value, and only its second removes it from the objects.
    assert helm.changes(**reusing, values={"more": None}, times=3) == [True, True, False]
    assert helm.settings() == {"text": "c"}
    stored_values = helm.values()
    assert (helm.changes(reset_values=False), helm.values()) == ([True, False], stored_values)
    assert (helm.changes(), helm.settings()) == ([True, False], {"text": "hello"})


def test_a_post_renderer_is_an_input(space, tmp_path):
    helm, program = Helm(space, tmp_path, 3), tmp_path / "renderer"
    for word in ("one", "two"):
        program.write_text(f"#!/bin/sh\nsed s/hello/{word}/\n")
        program.chmod(0o755)
        assert (helm.changes(post_renderer=str(program)), helm.settings()) == ([True, False], {"text": word})
    assert (helm.changes(), helm.settings()) == ([True, False], {"text": "hello"})
    helm.by_hand("rollback shop 1")
    assert (helm.changes(), helm.settings()) == ([True, False], {"text": "hello"})


def test_going_back_to_a_revision_and_keeping_the_history(helm):
    for text in "ab":
        helm.ok(values={"text": text})
    back = {"chart_ref": None, "revision": 1}
    planned = helm.ok(**back, check=True, diff=True)
    assert ("text: a" in planned["diff"][0]["after"], helm.settings()) == (True, {"text": "b"})
    assert (helm.changes(**back), helm.settings()) == ([True, False], {"text": "a"})
    assert "has no revision 9. It has: 1, 2, 3." in helm.fails(chart_ref=None, revision=9)
    assert helm.changes(state="absent", purge=False) == [True, False]
    assert helm.history()[-1] == "uninstalled"
    assert helm.changes(replace=True) == [True, False]
    assert helm.changes(force=True) == [True, True]


def test_going_back_stays_done_when_the_history_has_dropped_that_revision(helm):
    for text in "ab":
        helm.ok(values={"text": text})
    assert (helm.changes(chart_ref=None, revision=1, history_max=2), len(helm.history())) == ([True, False], 2)


def test_slips_fail_before_anything_is_lost(helm4):
    helm4.ok(values={"text": "mine"})
    write(helm4.folder, {"empty.yaml": "# Nothing was rendered.\n"})
    helm4.commands()
    slips = [
        ({"name": "", "state": "absent"}, "release_name is blank"),
        ({"name": "shop,x", "state": "absent"}, "cannot be a release's name"),
        ({"namespace": None, "state": "absent"}, "release_namespace is blank"),
        ({"chart_ref": "shop", "chart_repo_url": "https://127.0.0.1:1", "chart_version": ""}, "the newest version"),
        ({"chart_version": 1.1}, "quote"),
        ({"chart_ref": ""}, "Give chart_ref"),
        ({"chart_ref": "nowhere/shop"}, "neither a path"),
        *(({"values": blank}, "reset the values") for blank in (None, "", "\n")),
        ({"values_files": [str(helm4.folder / "empty.yaml")]}, "would lose its value for text"),
        ({"values_files": None}, "would lose its value for text"),
        ({"values_files": [""]}, "blank path"),
        ({"set_values": [{"value": ""}]}, "blank value"),
        ({"set_values": [{"value": "text"}]}, "must look like"),
        ({"chart_ref": None, "revision": ""}, "revision is blank"),
        ({"timeout": "soon"}, "such as 90s"),
        ({"binary_path": "no-such-helm"}, "Install Helm 3 or 4"),
    ]
    for arguments, words in slips:
        assert words.lower() in helm4.fails(**arguments).lower(), arguments
    assert (helm4.commands(), helm4.history(), helm4.values()) == ([], ["deployed"], {"text": "mine"})


def test_drift_is_named_and_repaired_without_a_revision(helm):
    space = helm.space
    gadget = manifest("cases.example.com/v1", "Gadget", "g", spec={"size": 1})
    helm.edit({"templates/web.yaml": WEB, "templates/login.yaml": RESTLESS, "templates/g.yaml": gadget})
    helm.ok()
    sidecar = {"spec": {"template": {"spec": {"containers": [{"name": "sidecar", "image": "proxy"}]}}}}
    helm.space.ok("patch_apps_v1_namespaced_deployment", name="web", body=sidecar)
    space.patch("configmaps/shop-settings", data={"theirs": "stays"})
    assert "warnings" not in helm.ok()

    kept = space.get("secrets/login")["data"]
    space.send("DELETE", "secrets/login")
    space.patch("configmaps/shop-settings", data={"text": "edited"})
    space.patch("gadgets/g", spec={"size": 2})
    space.patch("deployments/web", spec={"replicas": 5})
    found = helm.ok()
    expected = {"login": [], "shop-settings": ["data.text"], "web": ["spec.replicas"], "g": ["spec.size"]}
    assert ({each["name"]: each["fields"] for each in found["drift"]}, found["changed"]) == (expected, False)
    assert f"Secret {space.name}/login is missing" in found["warnings"][0]
    assert (helm.ok(repair_drift=True, check=True)["changed"], space.get("secrets/login")) == (True, None)

    assert helm.changes(repair_drift=True) == [True, False]
    assert (helm.settings(), space.get("secrets/login")["data"]) == ({"text": "hello", "theirs": "stays"}, kept)
    assert len(space.get("deployments/web")["spec"]["template"]["spec"]["containers"]) == 2
    assert helm.history() == ["deployed"]
    helm.by_hand("upgrade shop chart --set text=next")
    assert helm.settings()["text"] == "next"


def test_crds_are_updated_only_on_request(helm):
    group = f"{unique('helm')}.example.com"
    definition, off = crd("Widget", group), crd("Unused", group)
    dependency = {"name": "cache", "version": "1.0.0", "condition": "cache.enabled"}
    about = chart_files()["Chart.yaml"] | {"dependencies": [dependency]}
    helm.edit({"crds/widget.yaml": definition, **SUBCHART, "charts/cache/crds/off.yaml": off, "Chart.yaml": about})
    values = {"cache": {"enabled": False}}
    helm.ok(values=values)
    definition["spec"]["names"]["shortNames"] = ["wd"]
    helm.edit({"crds/widget.yaml": definition})
    assert helm.ok(values=values)["changed"]
    assert "shortNames" not in helm.space.get(f"{CRDS}/widgets.{group}")["spec"]["names"]
    assert helm.ok(values=values, update_crds=True)["changed"]
    helm.commands()
    assert (helm.ok(values=values, update_crds=True)["changed"], helm.commands()) == (False, [])
    assert helm.space.get(f"{CRDS}/widgets.{group}")["spec"]["names"]["shortNames"] == ["wd"]
    assert (len(helm.history()), helm.space.get(f"{CRDS}/unuseds.{group}")) == (2, None)


def test_helm_info_gives_what_helm_gives(helm):
    helm.edit({"templates/NOTES.txt": "Say {{ .Values.text }}."})
    assert "status" not in helm.space.ok("helm_info", **helm.release)
    helm.by_hand("install shop chart --set text=secret-word")
    status = helm.space.ok("helm_info", **helm.release)["status"]
    (listed,) = json.loads(helm.by_hand("list -o json"))
    assert {key: status[key] for key in listed} == listed
    assert (status["release_values"], status["notes"]) == (helm.values(), helm.by_hand("get notes shop"))
    assert (status["manifest"][0]["data"], status["hooks"]) == (helm.settings(), [])
    assert helm.space.ok("helm_info", **helm.release, get_all_values=True)["status"]["values"]["image"] == "web:1"
    assert "status" not in helm.space.ok("helm_info", **helm.release, release_state=["pending"])
    unregistered = json.dumps(helm.space.ok("helm_info", **helm.release, is_registered=False))
    assert "secret-word" not in unregistered
    assert b64("secret-word") not in unregistered


@pytest.mark.parametrize("driver", ["configmap", "sql"])
def test_another_driver_is_honoured_or_refused(helm4, monkeypatch, driver):
    monkeypatch.setenv("HELM_DRIVER", driver)
    if driver == "sql":
        assert "HELM_DRIVER is sql" in helm4.fails(state="absent")
    else:
        assert helm4.changes() == [True, False]
        assert "sh.helm.release.v1.shop.v1" in helm4.space.names("configmaps")


def test_a_template_into_a_folder_changes_only_when_a_file_does(helm4):
    arguments = {
        "chart_ref": str(helm4.chart),
        "binary_path": str(helm4.program),
        "output_dir": str(helm4.folder / "out"),
    }
    assert helm4.space.ok("helm_template", **arguments, check=True)["changed"]
    assert not (helm4.folder / "out").exists()
    assert helm4.space.changes("helm_template", **arguments) == [True, False]
    assert 'text: "hello"' in (helm4.folder / "out/shop/templates/settings.yaml").read_text()


def test_a_repair_keeps_empty_values_and_what_a_controller_has_filled_in(helm):
    gadget = manifest("cases.example.com/v1", "Gadget", "g", spec={"size": 1, "parts": [{"prefix": ""}]})
    helm.edit({"templates/c.yaml": config_map("c", text="a", empty="", bundle=""), "templates/g.yaml": gadget})
    helm.ok()
    helm.space.patch("configmaps/c", data={"text": "edited", "bundle": "filled"})
    helm.space.patch("gadgets/g", spec={"size": 2})
    assert helm.changes(repair_drift=True) == [True, False]
    assert helm.space.get("configmaps/c")["data"] == {"text": "a", "empty": "", "bundle": "filled"}
    assert helm.space.get("gadgets/g")["spec"] == gadget["spec"]


def test_an_edited_port_number_is_named_and_repaired(helm):
    spec = {"ports": [{"name": "http", "port": 80}], "publishNotReadyAddresses": False}
    helm.edit({"templates/web.yaml": manifest("v1", "Service", "web", spec=spec)})
    helm.ok()
    helm.space.patch("services/web", spec={"ports": [{"name": "http", "port": 81}]})
    result = helm.space.run("helm", **helm.arguments, repair_drift=True)
    assert (result["changed"], result.get("msg")) == (True, None)
    assert [each["fields"] for each in result["drift"]] == [["spec.ports[0].port"]]
    assert (helm.space.get("services/web")["spec"]["ports"][0]["port"], helm.ok()["drift"]) == (80, [])


def test_another_spelling_of_a_quantity_needs_no_right_to_patch(helm4):
    def web(**limits):
        return workload_spec(containers=[{"name": "main", "image": "web", "resources": {"limits": limits}}])

    limits = {"cpu": 0.5, "memory": "0.5Gi", "ephemeral-storage": "1000k"}
    helm4.edit({"templates/web.yaml": manifest("apps/v1", "Deployment", "web", spec=web(**limits))})
    helm4.ok()
    assert "warnings" not in helm4.ok(**helm4.space.user(("get list", "secrets configmaps deployments")))
    helm4.space.patch("deployments/web", spec=web(**limits | {"memory": "500M"}))
    assert helm4.ok()["drift"][0]["fields"] == ["spec.template.spec.containers[0].resources.limits.memory"]


def test_a_port_for_two_protocols_is_no_drift(helm):
    ports = [{"name": each.lower(), "port": 53, "protocol": each} for each in ("UDP", "TCP")]
    spec = {"ports": ports, "selector": {"app": "dns"}, "publishNotReadyAddresses": False}
    helm.edit({"templates/dns.yaml": manifest("v1", "Service", "dns", spec=spec)})
    helm.ok()
    installed = helm.space.get("services/dns")["spec"]
    assert helm.ok()["drift"] == []
    helm.space.patch("services/dns", spec={"selector": {"app": "other"}})
    assert helm.ok(repair_drift=True)["drift"][0]["fields"] == ["spec.selector.app"]
    assert helm.space.get("services/dns")["spec"] == installed


def test_an_edited_template_needs_no_dry_run_and_a_byte_order_mark_is_no_edit(helm):
    template = helm.chart / "templates/settings.yaml"
    helm.by_hand("install shop chart")
    template.write_text(SETTINGS, encoding="utf-8-sig")
    assert not helm.ok()["changed"]
    template.write_text(f"{SETTINGS}  added: here\n")
    helm.commands()
    assert (helm.ok()["changed"], len(helm.commands()), helm.settings()["added"]) == (True, 1, "here")

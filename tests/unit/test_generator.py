import filecmp
import json
from dataclasses import replace

import pytest
import yaml

from ansible_collections.kube.api.plugins.module_utils._input.arguments import spellings
from ansible_collections.kube.api.plugins.module_utils._kinds.resource import option_name
from tests.support.space import operation
from tools import ROOT
from tools.generator import CATALOG
from tools.generator.model import endpoints, puppet_tasks, releases
from tools.generator.module_file import module_text
from tools.generator.modules import modules
from tools.generator.render import render


def test_regenerating_changes_nothing(tmp_path):
    render(tmp_path)
    rendered = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert filecmp.cmpfiles(tmp_path, ROOT, rendered, shallow=False)[1:] == ([], [])
    assert {path.stem for path in (ROOT / "plugins/modules").glob("*.py")} == modules().keys()


def test_every_operation_of_every_release_has_a_module():
    newest, *earlier, _ = (
        json.loads((CATALOG / f"{release}.json").read_text())["operations"] for release in reversed(releases())
    )
    assert {name for name, endpoint in endpoints().items() if not endpoint.retired} == newest.keys()
    assert endpoints().keys() == {*newest, *puppet_tasks(), *(name for each in earlier for name in each)}


@pytest.mark.parametrize(
    ("name", "removed_in", "use", "is_forwarded"),
    [
        ("create_networking_v1beta1_ip_address", "1.37", "create_networking_v1_ip_address", True),
        ("create_networking_v1beta1_namespaced_ingress", "1.22", "create_networking_v1_namespaced_ingress", False),
        (
            "create_scheduling_v1alpha2_namespaced_pod_group",
            "1.37",
            "create_scheduling_v1beta1_namespaced_pod_group",
            False,
        ),
        ("read_scheduling_v1alpha1_namespaced_workload", "1.36", "read_scheduling_v1beta1_namespaced_workload", True),
        ("create_scheduling_v1beta1_priority_class", "1.22", "create_scheduling_v1_priority_class", True),
        ("create_storage_v1alpha1_volume_attachment", "1.23", "create_storage_v1_volume_attachment", True),
        ("create_storage_v1alpha1_volume_attributes_class", "1.35", "create_storage_v1_volume_attributes_class", True),
    ],
)
def test_successors(name, removed_in, use, is_forwarded):
    retirement = operation(name).retirement
    assert (retirement.removed_in, retirement.use, bool(retirement.successor)) == (
        removed_in,
        f"kube.api.{use}",
        is_forwarded,
    )


def test_a_version_that_is_served_again_and_a_kind_that_is_called_eviction():
    for name in ("get_scheduling_v1beta1_api_resources", "create_scheduling_v1beta1_namespaced_workload"):
        assert operation(name).retirement is None
    assert operation("create_lifecycle_v1alpha1_namespaced_eviction").verb.__name__ == "create"
    assert (
        "get_lifecycle_v1alpha1_api_resources"
        in yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"]["lifecycle"]
    )


def test_the_docs_list_a_specs_fields_and_link_on():
    page = documentation("create_apps_v1_namespaced_deployment")
    _, required, optional = page["options"]["spec"]["description"]
    assert (
        required
        == "Its required fields are C(selector) (LabelSelector mapping), C(template) (PodTemplateSpec mapping)."
    )
    assert "C(replicas) (integer)" in optional
    assert page["seealso"][0]["link"].endswith("/#deployment-v1-apps")
    assert {"module": "kube.api.patch_apps_v1_namespaced_deployment"} in page["seealso"]


def documentation(name):
    return yaml.safe_load(module_text(modules()[name]).split('"""')[1])


@pytest.mark.parametrize(
    ("name", "option", "version"),
    [
        ("apply", None, None),
        ("lease", None, "0.2.0"),
        ("helm", None, "0.3.0"),
        ("create_resource_v1_device_taint_rule", None, "0.2.0"),
        ("create_resource_v1_device_taint_rule", "spec", None),
        # Kubernetes 1.37 serves this Puppet task's version again.
        ("get_scheduling_v1beta1_api_resources", None, None),
        ("create_storage_v1_csi_node", None, None),
        ("create_storage_v1_csi_node", "status", "0.2.0"),
        ("list_custom_object", "missing_ok", "0.2.0"),
    ],
)
def test_what_is_newer_than_the_first_version_says_so(name, option, version):
    page = documentation(name)
    assert (page["options"][option] if option else page).get("version_added") == version


def test_every_puppet_parameter_that_had_an_effect_is_accepted_and_no_other():
    for name, parameters in puppet_tasks().items():
        spec = operation(name).argument_spec
        accepted = {key for option, details in spec.items() for key in (option, *details.get("aliases", ()))}
        used = {option_name(each) for each in parameters if not each.startswith("-")}
        assert used | {"kube_api", "token", "ca_file"} <= accepted, name
        assert accepted.isdisjoint(each[1:] for each in parameters if each.startswith("-")), name


def test_only_the_puppet_tasks_modules_have_their_parameters_and_spellings():
    for name in modules().keys() - puppet_tasks().keys():
        declared = operation(name).declared
        squeezed = {option.replace("_", "") for option in declared if "_" in option}
        assert spellings(declared).keys().isdisjoint({"pretty", "exact", "export", *squeezed}), name


def test_messages_can_name_any_module_by_the_naming_rule():
    for name, endpoint in endpoints().items():
        if endpoint.verb in ("patch", "read", "replace", "replace_subresource") and "dummy" not in name:
            assert endpoint.resource.module(name.partition("_")[0], endpoint.subresource) == f"kube.api.{name}"


def test_every_module_is_routed_and_in_its_groups():
    runtime = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())
    groups = runtime["action_groups"]
    names = sorted(path.stem for path in (ROOT / "plugins/modules").glob("*.py"))
    assert sorted(runtime["plugin_routing"]["modules"]) == names
    assert groups.pop("all") == [{"metadata": {"extend_group": list(groups)}}]
    assert sorted(name for members in groups.values() for name in members) == names
    for group, members in groups.items():
        assert all(f"_{group}_" in name for name in members if group not in ("core", "extras", "k8s", "helm"))


@pytest.mark.parametrize("field", ["token", "host", "fieldManager"])
def test_a_field_named_like_an_option_stops_the_generator(field):
    module = modules()["create_core_v1_namespaced_config_map"]
    with pytest.raises(SystemExit, match="both a field and an option"):
        module_text(replace(module, fields={field: {"is": "Text", "description": "A field."}}))

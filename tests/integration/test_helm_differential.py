"""Seeded random charts and values: `changed`, the plan and the stored objects agree with plain Helm's."""

import json
import random

from tests.support.helm import Helm, chart_files
from tests.support.objects import config_map
from tests.support.space import Space
from tests.support.switch import write

STEP_COUNT = 10
VALUE_MODES = {
    "--reset-values": {},
    "--reuse-values": {"reuse_values": True},
    "--reset-then-reuse-values": {"reset_then_reuse_values": True},
}
SCALARS = ["a", "", "1.10", "yes", "é: #", 0, 7, 2_000_000, 1.5, True, False, None, [1, "x"]]
# It prints each value with its Go type, so an integer differs from a float.
ALL_VALUES = '{{ printf "%s %d" (toJson .Values) .Values | b64enc }}'


def generate_values(generator, depth=0):
    values = {key: generator.choice(SCALARS) for key in generator.sample("abc", generator.randint(0, 2))}
    return values | ({"nested": generate_values(generator, 1)} if not depth and generator.random() < 0.5 else {})


def generate_template(generator, name):
    document = json.dumps(config_map(name, fixed=generator.choice("xy"), all="VALUES")).replace("VALUES", ALL_VALUES)
    return generator.choice(
        [document, f"{{{{ if .Values.a }}}}\n{document}\n{{{{ end }}}}", f"---\n# {name}\n{document}\n---\n"]
    )


def edit_chart(generator, helm):
    path = generator.choice(
        ["values.yaml", "templates/one.yaml", "templates/two.yaml", "charts/sub/templates/sub.yaml"]
    )
    name = path.rpartition("/")[2].removesuffix(".yaml")
    helm.edit({path: generate_values(generator) if name == "values" else generate_template(generator, name)})


def generate_inputs(generator, directory):
    """Returns the same values as options of the module, and as flags for Helm."""
    flag, options = generator.choice(list(VALUE_MODES.items()))
    in_file, inline = generate_values(generator), generate_values(generator) | {"sub": {"a": generator.choice([1, 0])}}
    assignment = f"{generator.choice(['a', 'd', 'nested.b'])}={generator.choice(['1', 'x', 'null', '3000000'])}"
    write(directory, {"file.yaml": {"from": "file", **in_file}, "inline.yaml": inline})
    options = options | {
        "values_files": [f"{directory}/file.yaml"],
        "values": inline,
        "set_values": [{"value": assignment}],
    }
    return options, [flag, "-f", f"{directory}/file.yaml", "-f", f"{directory}/inline.yaml", "--set", assignment]


def run_upgrade(helm, *command):
    """Returns the values and the manifest of the new revision."""
    record = json.loads(helm.by_hand(*command))
    return record.get("config"), record["manifest"]


def get_objects(space, **mode):
    resources = space.ok("k8s_info", kind="ConfigMap", namespace=space.name, **mode)["resources"]
    return {obj["metadata"]["name"]: obj.get("data") for obj in resources}


def get_stored_objects(space):
    return {obj["metadata"]["name"]: obj.get("data") for obj in space.get("configmaps")["items"]}


def test_the_module_agrees_with_helm(helm, tmp_path):
    generator = random.Random(helm.major)
    (tmp_path / "plain").mkdir()
    plain = Helm(Space(helm.space.cluster), tmp_path / "plain", helm.major)
    helm.edit({"charts/sub/Chart.yaml": chart_files("sub")["Chart.yaml"]})
    options, flags = generate_inputs(generator, tmp_path)
    previous, outcomes = None, []
    for step in range(STEP_COUNT):
        action = generator.choice(["chart", "values", "repeat"]) if step else "install"
        if action == "chart":
            edit_chart(generator, helm)
        elif action == "values":
            options, flags = generate_inputs(generator, tmp_path)
        (directory := tmp_path / f"run{step}").mkdir()
        planned = helm.ok(**options, check=True, run_folder=directory)
        planned_objects = get_objects(helm.space, check=True, run_folder=directory)
        real = helm.ok(**options)

        command = ["upgrade --install shop", str(helm.chart), *flags, "--output=json"]
        outcome = run_upgrade(plain, *command, *([] if real["changed"] else ["--dry-run=server"]))
        if not real["changed"] and outcome != previous and flags[0] != "--reset-values":
            # Helm alternately stores and removes a reused null. That is no change if every second upgrade undoes it.
            run_upgrade(plain, *command)
            outcome = run_upgrade(plain, *command)
        # An edit of the chart makes a revision even if the objects stay the same.
        assert real["changed"] == (outcome != previous) or (real["changed"] and action == "chart"), (step, action)
        assert (planned["changed"], planned["counts"]) == (real["changed"], real["counts"]), (step, action)
        assert planned_objects == get_stored_objects(helm.space) == get_stored_objects(plain.space), (step, action)
        assert helm.values() == outcome[0], (step, action)
        assert (real["drift"], real.get("warnings")) == ([], None), (step, action)
        previous = outcome
        outcomes.append(real["changed"])
    assert min(outcomes.count(True), outcomes.count(False)) >= 2

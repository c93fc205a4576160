"""Tasks that write *items* to a *target*: members to an apply_set, or keys to a ConfigMap or Secret."""

import json
from contextlib import contextmanager

import yaml

from tests.support.ansible import task
from tests.support.space import unique

MODULES = ("apply", "config_map", "secret")


def make_task(module, target, items, **keywords):
    """`items` is a string with one letter for each item, or a template for one."""
    if module == "apply":
        name = f"{module}.{target}.{{{{ letter }}}}"
        manifest = f"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name} }}\ndata: {{a: b}}\n"
        options = {"apply_set": target, "definition": f"{{% for letter in letters %}}{manifest}{{% endfor %}}"}
    else:
        options = {"name": f"{module.replace('_', '-')}.{target}", "data": "{{ dict(letters | zip(letters)) }}"}
    options |= keywords.pop("options", {})
    return task(module, options, **{**keywords, "vars": {**keywords.get("vars", {}), "letters": items}})


def make_play(space, tasks, hosts="localhost", **keywords):
    defaults = {f"kube.api.{module}": {"namespace": space.name} for module in MODULES}
    return {"hosts": hosts, "gather_facts": False, "module_defaults": defaults, **keywords, "tasks": tasks}


def write_yaml(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(value, sort_keys=False))
    return path


def list_items(obj):
    """Returns (module, target, item) for each item that this object is or has."""
    match obj["metadata"]["name"].split("."):
        case ["apply", target, item]:
            return {("apply", target, item)}
        case [("config-map" | "secret") as module, target]:
            return {(module.replace("-", "_"), target, key) for key in obj.get("data", ())}
    return set()


def list_stored_items(space):
    return {
        item for plural in ("configmaps", "secrets") for obj in space.get(plural)["items"] for item in list_items(obj)
    }


@contextmanager
def record_removals(space):
    """Fills the yielded set with the items that were removed during the block, even if they were then restored."""
    removed, lists = set(), {plural: space.get(plural) for plural in ("configmaps", "secrets")}
    yield removed
    for plural, listed in lists.items():
        previous = {obj["metadata"]["name"]: list_items(obj) for obj in listed["items"]}
        sentinel = space.add(plural, unique("sentinel"))["metadata"]["name"]
        query = {"watch": 1, "resourceVersion": listed["metadata"]["resourceVersion"]}
        with space.cluster.request("GET", space.path(plural), params=query, stream=True) as response:
            for event in map(json.loads, response.iter_lines(chunk_size=None)):
                if (name := event["object"]["metadata"]["name"]) == sentinel:
                    break
                current = set() if event["type"] == "DELETED" else list_items(event["object"])
                removed |= previous.get(name, set()) - current
                previous[name] = current

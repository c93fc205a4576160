"""A task removes the members or keys that it omits only if it is their target's sole writer."""

import json
import re
from functools import partial
from itertools import zip_longest

import pytest
import yaml

from tests.support.ansible import task
from tests.support.objects import config_map
from tests.support.space import Space
from tests.support.writers import MODULES, list_stored_items, make_play, make_task, record_removals, write_yaml

BY_HOST = "{{ inventory_hostname }}"
SKIPPED = {"tags": ["skipped"]}


@pytest.fixture
def run_plays(tmp_path):
    """Runs a playbook, and returns the run and the items that it removed."""

    def run(ansible, space, plays, *flags, name="site.yml"):
        with record_removals(space) as removed:
            done = ansible.playbook(write_yaml(tmp_path / name, plays), *flags)
        assert done.code == 0, done.output
        return done, removed

    return run


def make_scenarios(module, directory):
    """Maps each target's name to its runs: the tasks on localhost, those on hosts a and b, and the removals."""
    scenarios = {}

    def scenario(build):
        target = build.__name__.replace("_", "-")
        scenarios[target] = build(partial(make_task, module, target))

    def include(name, tasks, **keywords):
        path = write_yaml(directory / f"{module}-{name}.yml", tasks)
        return {"include_tasks": path.name, **keywords}

    def make_role(name, tasks):
        write_yaml(directory / f"roles/{module}_{name}/tasks/main.yml", tasks)
        return {"name": f"{module}_{name}"}

    @scenario
    def sole_task_is_renamed(write):
        return [([write("abc", name="old")], [], ""), ([write("ab", name="new")], [], "c"), ([write("a")], [], "b")]

    @scenario
    def split_then_tags(write):
        return [
            ([write("ab")], [], ""),
            ([write("a"), write("b")], [], ""),
            ([write("a"), write("b", **SKIPPED)], [], ""),
        ]

    @scenario
    def split_into_include(write):
        return [([write("ab")], [], ""), ([write("a"), include("split", [write("b")], **SKIPPED)], [], "")]

    @scenario
    def role_with_two_sets_of_variables(write):
        role = make_role("twice", [write("{{ part }}")])
        first, second = ({"include_role": role, "vars": {"part": part}} for part in "ab")
        return [([{**first, "vars": {"part": "ab"}}], [], ""), ([first, second | SKIPPED], [], "")]

    @scenario
    def sole_task_in_role(write):
        role = make_role("sole", [write("{{ part }}")])
        return [([{"include_role": role, "vars": {"part": part}}], [], lost) for part, lost in (("ab", ""), ("a", "b"))]

    @scenario
    def parts_in_loop(write):
        return [([write("{{ item }}", loop=loop)], [], "") for loop in (["ab"], ["a", "b"], ["b", "a"])]

    @scenario
    def parts_in_include_loop(write):
        parts = include("loop", [write("{{ item.key }}")], with_dict={"a": 1, "b": 2})
        return [([write("ab")], [], ""), ([parts], [], "")]

    @scenario
    def parts_on_hosts(write):
        return [
            ([write("ab")], [], ""),
            ([], [write(BY_HOST)], ""),
            ([], [write(BY_HOST, when="inventory_hostname == 'a'")], ""),
        ]

    @scenario
    def hosts_that_agree(write):
        return [([write("abc")], [], ""), ([], [write("ab")], "c"), ([write("a")], [], "b")]

    @scenario
    def tasks_that_agree(write):
        return [([write(items, name=name) for name in "xy"], [], lost) for items, lost in (("ab", ""), ("a", "b"))]

    @scenario
    def tasks_are_merged(write):
        return [
            ([write("a", name="x"), write("b", name="y")], [], ""),
            ([write("ab")], [], ""),
            ([write("a")], [], "b"),
        ]

    @scenario
    def rescue_and_preview_do_not_count(write):
        def deploy(items):
            preview = write(items, name="preview", options={"dry_run": "All"})
            return [preview, {"block": [write(items)], "rescue": [write("abc", name="restore")]}]

        return [(deploy("ab"), [], ""), (deploy("a"), [], "b")]

    @scenario
    def rescue_restores_previous_items(write):
        failing = {"block": [write("ac"), {"fail": {}}], "rescue": [write("ab", name="restore")]}
        return [([write("ab")], [], ""), ([failing], [], "b"), ([write("a")], [], "bc")]

    return scenarios


def test_scenarios(space, ansible, run_plays, tmp_path):
    """All scenarios run side by side, as starting Ansible takes longer than most tasks."""
    scenarios = {
        (module, target): runs
        for module in ("apply", "config_map")
        for target, runs in make_scenarios(module, tmp_path).items()
    }
    for runs in zip_longest(*scenarios.values(), fillvalue=([], [], "")):
        plays = [
            make_play(space, [entry for run in runs for entry in run[index]], hosts, connection="local")
            for index, hosts in enumerate(("localhost", "all"))
        ]
        _, removed = run_plays(ansible(space), space, plays, "-i", "a,b,", "--skip-tags", "skipped")
        assert removed == {(*key, item) for key, run in zip(scenarios, runs, strict=True) for item in run[2]}


def test_two_tasks_keep_their_items_and_the_warnings_task_removes_leftovers(space, anywhere, run_plays):
    def make_plays(**parts):
        return [
            make_play(space, [make_task(module, "app", items, name=tag, tags=[tag]) for module in ("apply", "secret")])
            for tag, items in parts.items()
        ]

    run = partial(run_plays, anywhere(space), space)
    run(make_plays(web="abc"))
    assert run(make_plays(web="ac", db="b"))[1] == set()
    done, removed = run(make_plays(web="a", db="b"), "--tags", "web")
    assert (done.changes, removed) == ([False, False], set())

    assert done.words.count("other writers: task 'db' in site.yml") >= 2
    remedies = [yaml.safe_load(text) for text in re.findall(r"with this task: (\S+ \{.*?\}+)(?= |$)", done.words)]
    assert run([make_play(space, remedies)], name="cleanup.yml")[1] == {("apply", "app", "c"), ("secret", "app", "c")}
    done, removed = run(make_plays(web="a", db="b"))
    assert (any(done.changes), removed, "Nothing was removed" in done.words) == (False, set(), False)


def test_another_inventory_name_or_an_ad_hoc_command_does_not_stop_pruning(space, anywhere, run_plays):
    ansible = anywhere(space)

    def deploy(items, inventory):
        plays = [make_play(space, [make_task(module, "app", items) for module in ("apply", "secret")], "all")]
        return {(module, item) for module, _, item in run_plays(ansible, space, plays, "-i", inventory)[1]}

    deploy("abc", "old,")
    hotfix = {"namespace": space.name, "apply_set": "app", "definition": config_map("apply.app.h")}
    with record_removals(space) as removed:
        assert ansible.ad_hoc("apply", json.dumps(hotfix)).changes == [True]
    assert removed == set()
    assert deploy("ab", "new,") == {("apply", "c"), ("apply", "h"), ("secret", "c")}


def test_other_targets_do_not_block_even_if_their_names_are_templates(space, ansible, run_plays, tmp_path):
    def make_tasks(module, items):
        write = partial(make_task, module, items=items)
        write_yaml(tmp_path / f"roles/{module}/tasks/main.yml", [write("{{ app }}")])
        return [
            write("literal"),
            task("apply", {"apply_set": "literal", "remove": ["ConfigMap/other/old"]}, **SKIPPED),
            write("loop-{{ item }}", loop=["a", "b"]),
            write("dict-{{ item.key }}", with_dict={"a": 1, "b": 2}),
            *({"import_role": {"name": module}, "vars": {"app": f"role-{name}"}} for name in "ab"),
            *(entry for name in "ab" for entry in ({"set_fact": {"fact": name}}, write("fact-{{ fact }}"))),
            write("{{ lookup('pipe', 'touch evaluated; echo piped') }}", **SKIPPED),
        ]

    for items in ("ab", "a"):
        plays = [make_play(space, make_tasks(module, items)) for module in ("apply", "config_map")]
        done, removed = run_plays(ansible(space), space, plays, "--skip-tags", "skipped")
    assert (len(removed), {item for _, _, item in list_stored_items(space)}) == (18, {"a"}), done.output
    assert not (tmp_path / "evaluated").exists()


def test_a_playbook_of_a_site_keeps_the_items_of_the_other(space, ansible, run_plays, tmp_path):
    plays = {name: [make_play(space, [make_task(module, "app", name) for module in MODULES])] for name in "ab"}
    imports = [{"import_playbook": write_yaml(tmp_path / f"{name}.yml", plays[name]).name} for name in plays]
    run_plays(ansible(space), space, imports)
    assert run_plays(ansible(space), space, plays["a"], name="a.yml")[1] == set()


def test_an_object_that_moves_to_a_later_task_is_not_pruned(space, ansible, run_plays, tmp_path):
    run_plays(ansible(space), space, [make_play(space, [make_task("apply", "app", "abcdef")])])
    write_yaml(tmp_path / "files/b.yml", config_map("apply.app.b"))
    write_yaml(tmp_path / "templates/c.j2", config_map("apply.app.{{ letter }}"))
    tasks = [
        make_task("apply", "app", "a"),
        task("apply", {"apply_set": "other", "src": "b.yml"}),
        task(
            "k8s",
            {"namespace": space.name, "definition": "{{ lookup('template', 'c.j2') }}"},
            vars={"letter": "c"},
            **SKIPPED,
        ),
        task("config_map", {"name": "apply.app.d", "data": {"a": "b"}}),
        task("config_map", {"name": "apply.app.e", "namespace": "elsewhere"}, **SKIPPED),
    ]
    done, removed = run_plays(ansible(space), space, [make_play(space, tasks)], "--skip-tags", "skipped")
    assert (sorted(item for _, _, item in removed), "another task of the playbook" in done.words) == (["e", "f"], True)


def test_one_name_on_many_clusters_prunes(space, controlled, ansible):
    spaces = {"a": space, "b": Space(controlled, space.name + "-too")}
    variables = {"clusters": {host: {**each.connection, "namespace": each.name} for host, each in spaces.items()}}
    own = {name: f"{{{{ clusters[inventory_hostname].{name} }}}}" for name in variables["clusters"]["a"]}

    def deploy(items, *flags):
        # Each run renames the task, so that each host has to take over its earlier claim.
        tasks = [make_task("apply", "app", items, name=items, options=own)]
        return ansible(None).play(tasks, "-i", "a,b,", *flags, hosts="all", connection="local", vars=variables).changes

    assert (deploy("abc"), deploy("ab"), deploy("a", "--limit", "b")) == ([True, True], [True, True], [True])
    assert [len(list_stored_items(cluster)) for cluster in spaces.values()] == [2, 1]


@pytest.mark.parametrize("keywords", [{"become": True, "become_method": "marked"}, {"async": 60, "poll": 1}], ids=str)
def test_a_task_in_its_own_process_follows_the_rule(space, ansible, run_plays, keywords):
    run = partial(run_plays, ansible(space), space)
    run([make_play(space, [make_task("apply", target, "ab") for target in ("shared", "sole")])])
    tasks = [make_task("apply", target, "a", **keywords) for target in ("shared", "sole")]
    assert run([make_play(space, [*tasks, make_task("apply", "shared", "b")])])[1] == {("apply", "sole", "b")}


def test_check_mode_predicts_the_removals(space, ansible, run_plays):
    run = partial(run_plays, ansible(space), space)
    run([make_play(space, [make_task(module, target, "ab") for module in MODULES for target in ("shared", "sole")])])
    parts = [("sole", "a"), ("shared", "a"), ("shared", "b")]
    plays = [make_play(space, [make_task(module, *part) for module in MODULES for part in parts])]
    planned, removed = run(plays, "--check")
    assert (planned.changes, removed) == ([True, False, False] * 3, set())
    assert run(plays)[0].changes == planned.changes


def test_a_secret_that_has_moved_to_an_earlier_task_leaves_the_set(space, anywhere):
    def apply(*manifests):
        return task("apply", {"namespace": space.name, "apply_set": "app", "definition": [config_map("a"), *manifests]})

    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": "old"}}
    anywhere(space).play([apply(secret)])
    before = space.get("secrets/db")
    generate = task("secret", {"namespace": space.name, "name": "db", "generate": ["password"]})
    assert f"Secret {space.name}/db is no longer listed, but stays" in anywhere(space).play([generate, apply()]).words
    assert anywhere(space).play([apply()]).changes == [False]
    after = space.get("secrets/db")
    assert (after["metadata"]["uid"], after["data"]) == (before["metadata"]["uid"], before["data"])


USES = {
    "one task": ([["a", False, "", False, "1"]], True),
    "two inventory names": ([["a", False, "", False, "1"], ["b", False, "", False, "2"]], True),
    "hosts that agree": ([["a", True, "", False, "1"], ["b", True, "", False, "1"]], True),
    "two tasks": ([["a", False, "", False, "1"], ["a", False, "", True, "2"]], False),
    "hosts with parts": ([["a", True, "", False, "1"], ["b", True, "", False, "2"]], False),
    "loop items": ([["a", False, "item 1", False, "1"], ["a", False, "item 2", False, "2"]], False),
}


@pytest.mark.parametrize(("uses", "is_pruned"), USES.values(), ids=USES)
def test_a_record_of_0_3_0_tells_whether_its_set_is_shared(space, uses, is_pruned):
    def apply(names):
        space.ok("apply", apply_set="app", definition=[config_map(name) for name in names])
        return bool(space.get("configmaps/b"))

    apply("ab")
    space.patch("configmaps/kube-api-set-app", data={"uses": "".join(f"{json.dumps(use)}\n" for use in uses)})
    assert [apply("a"), apply("a")] == [not is_pruned] * 2
    assert [apply("ab"), apply("a")] == [True, False]


@pytest.mark.parametrize(
    "options", [{"apply_set": None}, {"definition": config_map("a")}, {"state": "absent"}, {"remove": ""}], ids=str
)
def test_remove_refuses_ambiguous_options(space, options):
    space.ok("apply", apply_set="app", definition=config_map("a"))
    arguments = {"apply_set": "app", "remove": [f"ConfigMap/{space.name}/a"]} | options
    assert "remove" in space.fails("apply", **{name: value for name, value in arguments.items() if value is not None})
    assert space.get("configmaps/a")


def test_remove_prunes_only_the_named_members(space):
    space.ok("apply", apply_set="app", definition=[config_map(name) for name in "ab"])
    space.add("configmaps", "bystander")
    names = [f"ConfigMap/{space.name}/{name}" for name in ("b", "bystander")]
    assert space.changes("apply", apply_set="app", remove=names) == [True, False]
    assert space.names("configmaps") == ["a", "bystander", "kube-api-set-app"]


@pytest.mark.parametrize("name", ["configmap/{}/a", "ConfigMap/a"])
def test_remove_refuses_a_misspelled_member(space, name):
    space.ok("apply", apply_set="app", definition=config_map("a"))
    assert f"ConfigMap/{space.name}/a" in space.fails("apply", apply_set="app", remove=[name.format(space.name)])
    assert space.get("configmaps/a")


FORMER_CLAIM = '["site.yml","renamed",false,[["*",["",0]]]]\n'


@pytest.mark.parametrize("check", [False, True])
def test_a_read_only_user_needs_no_right_to_record_a_claim(space, check):
    calls = {
        "config_map": {"name": "a", "data": {"a": "1"}},
        "apply": {"apply_set": "b", "definition": config_map("b")},
    }
    for module, options in calls.items():
        space.ok(module, **options)
    space.patch("configmaps/a", metadata={"annotations": {"kube.api/writers": FORMER_CLAIM}})
    space.patch("configmaps/kube-api-set-b", data={"writers": FORMER_CLAIM})
    reader = space.user(("get list", "configmaps"))
    assert [space.ok(name, check=check, **options, **reader)["changed"] for name, options in calls.items()] == [
        False
    ] * 2
    assert "forbidden" in space.fails("config_map", name="a", data={"a": "2"}, check=check, **reader)


def test_the_claims_of_an_immutable_config_map_can_change(space):
    space.ok("config_map", name="a", data={"a": "1"})
    space.patch("configmaps/a", immutable=True, metadata={"annotations": {"kube.api/writers": FORMER_CLAIM}})
    assert not space.ok("config_map", name="a", data={"a": "1"})["changed"]
    assert "annotations" not in space.get("configmaps/a")["metadata"]

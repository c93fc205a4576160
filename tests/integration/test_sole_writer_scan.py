"""The scan of the playbook finds each other writer, counts no task twice, and has no visible effect."""

from functools import partial

from tests.support.kubeconfig import kubeconfig
from tests.support.writers import list_stored_items, make_play, make_task, write_yaml

SKIPPED = {"tags": ["skipped"]}
PIPE = "{{ lookup('pipe', 'touch ' ~ playbook_dir ~ '/evaluated') }}"


def make_scenarios(space, directory):
    """Maps each target to its plays. It starts with the keys a and b. Only a `sole-` target must lose b."""
    scenarios = {}
    play = partial(make_play, space)

    def scenario(build):
        target = build.__name__.replace("_", "-")
        scenarios[target] = build(partial(make_task, "config_map", target))

    def make_file(path, content):
        return write_yaml(directory / path, content).name

    def make_role(name, **sections):
        for section, content in sections.items():
            make_file(f"roles/{name}/{section}/main.yml", content)
        return name

    @scenario
    def sole_dependency_of_two_roles(write):
        common = make_role("common", tasks=[write("{{ lookup('random_choice', 'a') }}")])
        return [play([], roles=[make_role(name, meta={"dependencies": [common]}) for name in ("web", "db")])]

    @scenario
    def sole_role_included_twice(write):
        role = make_role("repeated", tasks=[write("a", register="result")])
        return [play([{"include_role": {"name": role}}, {"include_role": {"name": role}}])]

    @scenario
    def sole_in_default_namespace_variable(write):
        def make_own_play(namespace, entry):
            return play([entry], module_defaults={}, vars={"kube_api_default_namespace": namespace})

        return [make_own_play(space.name, write("a", name="x")), make_own_play("other", write("b", **SKIPPED))]

    @scenario
    def sole_before_include_vars_with_another_name(write):
        variables = make_file("vars/other.yml", {"app": "other"})
        named = {"options": {"name": "config-map.{{ app }}"}}
        tasks = [write("a", name="x", **named), {"include_vars": variables, **SKIPPED}, write("b", **named, **SKIPPED)]
        return [play(tasks, vars={"app": "sole-before-include-vars-with-another-name"})]

    @scenario
    def sole_in_loop_with_include_vars(write):
        for name, app in (("one", "elsewhere"), ("two", "sole-in-loop-with-include-vars")):
            make_file(f"vars/{name}.yml", {"looped": app, "keys": name})
        load = {
            "include_vars": "{{ path }}",
            "with_first_found": ["{{ item }}.yml"],
            "loop_control": {"loop_var": "path"},
        }
        tasks = [load, write("{{ keys }}", options={"name": "config-map.{{ looped }}"})]
        return [play([{"include_tasks": make_file("app.yml", tasks), "loop": ["one", "two"]}])]

    @scenario
    def in_unknown_include_loop(write):
        part = write("{{ item[-1] }}", options={"name": "config-map.{{ item[:-1] }}"})
        loop = [f"{{{{ lookup('random_choice', 'in-unknown-include-loop{key}') }}}}" for key in "ab"]
        return [play([{"include_tasks": make_file("part.yml", [part]), "loop": loop}])]

    @scenario
    def after_include_vars(write):
        variables = make_file("vars/unrelated.yml", {"unrelated": 1})
        second = write("b", name="y", options={"name": "config-map.{{ app }}"}, **SKIPPED)
        return [play([write("a"), {"include_vars": variables, **SKIPPED}, second], vars={"app": "after-include-vars"})]

    @scenario
    def after_set_fact(write):
        second = write("b", name="y", options={"name": "config-map.{{ fact }}"}, **SKIPPED)
        return [play([write("a"), {"set_fact": {"fact": "after-set-fact"}, **SKIPPED}, second])]

    @scenario
    def in_first_found(write):
        names = ["absent.yml", make_file("found.yml", [write("b")])]
        return [play([write("a"), {"include_tasks": "{{ item }}", "with_first_found": names, **SKIPPED}])]

    @scenario
    def in_dict_loop(write):
        second = write("b", name="y", options={"name": "config-map.{{ item.key }}"}, with_dict={"in-dict-loop": 1})
        return [play([write("a"), second | SKIPPED])]

    @scenario
    def unnamed_with_unknown_namespace(write):
        return [play([write("a"), write("b", options={"namespace": "{{ later.stdout }}"}, **SKIPPED)])]

    @scenario
    def delegated_to_loopback(write):
        return [play([write("a"), write("b", name="y", delegate_to="127.0.0.1", **SKIPPED)])]

    @scenario
    def through_another_kubeconfig(write):
        return [
            play([write("a"), write("b", name="y", options={"kubeconfig": str(space.cluster.kubeconfig)}, **SKIPPED)])
        ]

    @scenario
    def sole_beside_another_cluster(write):
        config = kubeconfig(space.cluster, cluster={"server": "https://127.0.0.1:1"})
        return [play([write("a"), write("b", name="y", options={"kubeconfig": config}, **SKIPPED)])]

    @scenario
    def in_play_with_missing_vars_file(write):
        return [play([write("a")]), play([write("b", name="y")], "nobody", vars_files=["{{ playbook_dir }}/no.yml"])]

    @scenario
    def sole_beside_lookups_and_invalid_includes(write):
        (directory / "duplicate.yml").write_text("- debug: {msg: a, msg: b}\n")
        (directory / "piped.j2").write_text(PIPE)
        make_file("host_vars/localhost.yml", {"piped": PIPE})
        names = ["{{ piped }}", "{{ hostvars.localhost.piped }}", "{{ lookup('template', 'piped.j2') }}"]
        includes = ["duplicate.yml", make_file("mapping.yml", {"a": 1}), "absent.yml", "{{ [1] }}"]
        skipped = [
            *(write("b", name="y", options={"name": name}) for name in [*names, "{{ lookup('file', 'absent') }}"]),
            *({"include_tasks": name} for name in includes),
            {"include_role": {"name": "{{ none }}"}},
        ]
        return [play([write("a"), {"block": skipped, **SKIPPED}])]

    return scenarios


def test_scenarios(space, ansible, tmp_path):
    scenarios = make_scenarios(space, tmp_path)
    for target in scenarios:
        space.ok("config_map", name=f"config-map.{target}", data={"a": "a", "b": "b"})
    plays = [{"import_playbook": write_yaml(tmp_path / f"{name}.yml", scenarios[name]).name} for name in scenarios]
    run = ansible(space).playbook(write_yaml(tmp_path / "site.yml", plays), "--skip-tags", "skipped")
    assert run.code == 0, run.output
    shared = {target for target in scenarios if not target.startswith("sole-")}
    assert {target for _, target, item in list_stored_items(space) if item == "b"} == shared
    assert not (tmp_path / "evaluated").exists()
    warnings = [text for text in run.words.split("[WARNING]: ")[1:] if not text.startswith("Could not match")]
    assert [text for text in warnings if not text.startswith("Nothing was removed")] == []
    assert len(warnings) == len(shared)

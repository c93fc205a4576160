"""Seeded random sequences of playbooks: nothing that a task lists is removed, and a sole task removes what it drops.

Each target is an independent experiment. They share the playbook runs, as starting Ansible takes longer than a task.
"""

import random
from dataclasses import dataclass

from tests.support.writers import make_play, make_task, record_removals, write_yaml

TARGET_COUNT = 12
HOSTS = ("a", "b")
TAGS = ("red", "green")
# `hidden` is an include whose file is not known until it runs.
FORMS = ("static", "include", "hidden", "role", "loop", "hosts")


@dataclass
class Writer:
    name: str
    form: str
    tag: str
    items: set[str]

    def make_task(self, module, target, directory):
        letters = "".join(sorted(self.items))
        parts = [letters[:1], letters[1:] or letters]
        keywords = {"name": self.name, "tags": [self.tag], "when": f"'{self.name}' != disabled"}
        if self.form == "loop":
            return make_task(module, target, "{{ item }}", loop=parts, **keywords)
        if self.form == "hosts":
            by_host = {"parts": dict(zip(HOSTS, parts, strict=True))}
            return make_task(module, target, "{{ parts[inventory_hostname] }}", vars=by_host, **keywords)
        tasks = [make_task(module, target, letters, **keywords)]
        if self.form == "role":
            write_yaml(directory / f"roles/{self.name}/tasks/main.yml", tasks)
            return {"import_role": {"name": self.name}}
        if self.form == "static":
            return tasks[0]
        file_name = write_yaml(directory / f"{self.name}.yml", tasks).name
        path = file_name if self.form == "include" else f"{{{{ lookup('random_choice', '{file_name}') }}}}"
        return {"include_tasks": path, "tags": [self.tag]}


def edit(generator, target, writers, is_sole):
    """Drops, adds or moves an item, or splits a writer. Every writer keeps an item."""
    writer = generator.choice(writers)
    action = generator.choice(["drop", "drop", "add"] if is_sole else ["drop", "add", "move", "split"])
    if action == "add" or len(writer.items) == 1:
        writer.items.add(generator.choice("uvwxyz"))
        return
    item = generator.choice(sorted(writer.items))
    writer.items.remove(item)
    if action == "move":
        generator.choice(writers).items.add(item)
    elif action == "split":
        # A new hidden include is unknown until it has run once.
        form = generator.choice([form for form in FORMS if form != "hidden"])
        writers.append(Writer(f"{target}_{len(writers)}", form, generator.choice(TAGS), {item}))


def test_sequences_of_playbooks(space, ansible, tmp_path):
    generator = random.Random(1)
    targets, sole_targets = {}, set()
    for index in range(TARGET_COUNT):
        key, is_sole = (("apply", "config_map")[index % 2], f"t{index}"), index % 3 == 0
        forms = [FORMS[index // 3]] if is_sole else generator.choices(FORMS, k=generator.randint(1, 2))
        targets[key] = [
            Writer(f"{key[1]}_{number}", form, generator.choice(TAGS), set(generator.sample("abcdefgh", 4)))
            for number, form in enumerate(forms)
        ]
        sole_targets |= {key} if is_sole else set()

    def run_playbook(*flags):
        def make_tasks(is_on_hosts):
            return [
                writer.make_task(*key, tmp_path)
                for key, writers in targets.items()
                for writer in writers
                if (writer.form == "hosts") == is_on_hosts
            ]

        plays = [
            make_play(space, make_tasks(hosts == "all"), hosts, connection="local", vars={"disabled": ""})
            for hosts in ("localhost", "all")
        ]
        with record_removals(space) as removed:
            run = ansible(space).playbook(write_yaml(tmp_path / "site.yml", plays), "-i", "a,b,", *flags)
        assert run.code == 0, run.output
        listed = {(*key, item) for key, writers in targets.items() for writer in writers for item in writer.items}
        assert removed & listed == set(), flags
        return removed, listed

    def choose_name():
        return generator.choice(
            [writer.name for writers in targets.values() for writer in writers if writer.form == "static"]
        )

    _, initially_listed = run_playbook()
    all_removed = set()
    selections = [
        ("--tags", "red"),
        ("-e", f"disabled={choose_name()}"),
        ("--limit", "a,localhost"),
        ("--start-at-task", choose_name()),
    ]
    for flags in [*generator.sample(selections, len(selections)), ()]:
        for key, writers in targets.items():
            edit(generator, key[1], writers, key in sole_targets)
        removed, listed = run_playbook(*flags)
        all_removed |= removed
    dropped = {item for item in initially_listed - listed if item[:2] in sole_targets}
    assert {item[:2] for item in dropped} == sole_targets
    assert dropped <= all_removed

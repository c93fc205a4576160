import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.ansible import task
from tests.support.gateway import after_effect, reset

LOCK = {"name": "deploy", "wait_timeout": 0}


def spec(space):
    return space.get("leases/deploy")["spec"]


def held_since(space, seconds, holder="leader"):
    moment = (datetime.now(UTC) - timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    fields = {"holderIdentity": holder, "leaseDurationSeconds": 15, "renewTime": moment, "leaseTransitions": 4}
    space.add("leases", "deploy", {"labels": {"theirs": "yes"}}, spec=fields)
    (entry,) = space.get("leases/deploy")["metadata"]["managedFields"]
    # The server ignores a change of nothing but the time.
    space.patch(
        "leases/deploy", metadata={"managedFields": [{**entry, "manager": "elector", "time": f"{moment[:19]}Z"}]}
    )


@pytest.mark.parametrize("start", ["absent", "expired", "released"])
def test_exactly_one_of_twenty_racers_holds_it(space, start):
    if start != "absent":
        held_since(space, 60 if start == "expired" else 0, "" if start == "released" else "leader")
    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda number: space.run("lease", **LOCK, holder=f"job-{number}"), range(20)))
    (winner,) = (f"job-{number}" for number, result in enumerate(results) if not result.get("failed"))
    assert spec(space)["holderIdentity"] == winner
    assert [(each["changed"], f"held by {winner}," in each["msg"]) for each in results if each.get("failed")] == [
        (False, True)
    ] * 19


def test_the_holder_renews_and_only_the_holder_releases(space):
    space.ok("lease", **LOCK, holder="a")
    first = spec(space)
    assert space.changes("lease", **LOCK, holder="a", duration="30") == [True, True]
    renewed = spec(space)
    assert (first["leaseDurationSeconds"], renewed["leaseDurationSeconds"]) == (600, 30)
    assert renewed["renewTime"] > first["renewTime"] == renewed["acquireTime"]
    assert not space.ok("lease", **LOCK, holder="b", state="released")["changed"]
    assert spec(space) == renewed
    assert space.changes("lease", **LOCK, holder="a", state="released") == [True, False]
    assert "holderIdentity" not in spec(space)
    assert not space.ok("lease", name="absent", holder="a", state="released")["changed"]


def test_an_expired_lease_of_a_controller_is_taken(space):
    held_since(space, 17)
    space.ok("lease", **LOCK, holder="a")
    assert (spec(space)["leaseTransitions"], space.get("leases/deploy")["metadata"]["labels"]) == (5, {"theirs": "yes"})


def test_a_waiter_gets_it_no_sooner_than_it_expires(space):
    started = time.monotonic()
    space.ok("lease", **LOCK, holder="a", duration=2)
    space.ok("lease", name="deploy", holder="b", wait_timeout=20)
    assert (time.monotonic() - started > 2, spec(space)["holderIdentity"]) == (True, "b")


def test_the_servers_clock_decides(space, gateway):
    def an_hour_ahead(handler):
        reply = handler.forward()
        date = (datetime.now(UTC) + timedelta(hours=1)).strftime("%a, %d %b %Y %H:%M:%S GMT")
        handler.begin(reply.status_code, {"Date": date, "Content-Length": len(reply.content)})
        handler.wfile.write(reply.content)

    held_since(space, 0)
    assert "held by leader" in space.fails("lease", **LOCK, holder="a")
    gateway.inject("GET", an_hour_ahead)
    space.ok("lease", **LOCK, holder="a", kube_api=gateway.url)


def test_a_lost_reply_still_ends_with_the_lease(space, gateway):
    gateway.inject("POST", after_effect(reset))
    assert space.ok("lease", **LOCK, holder="a", kube_api=gateway.url)["changed"]


def test_a_dry_run_takes_nothing_and_does_not_wait(space):
    assert "holderIdentity: a" in space.ok("lease", **LOCK, holder="a", check=True, diff=True)["diff"][0]["after"]
    assert space.names("leases") == []
    held_since(space, 0)
    assert "would wait" in space.ok("lease", name="deploy", holder="a", check=True)["warnings"][0]
    assert "blank" in space.fails("lease", **LOCK, holder="")


def test_hosts_take_turns(space, either_way, tmp_path):
    (tmp_path / "hosts").write_text("".join(f"host{number} ansible_connection=local\n" for number in range(3)))
    lock = {"namespace": space.name, "name": "deploy", "holder": "{{ inventory_hostname }}"}
    alone = {"ansible.builtin.shell": f"mkdir {tmp_path}/inside && sleep 0.3 && rmdir {tmp_path}/inside"}
    run = either_way(space).play(
        [task("lease", lock), {"block": [alone], "always": [task("lease", {**lock, "state": "released"})]}],
        *("-i", tmp_path / "hosts"),
        hosts="all",
        strategy="free",
        vars={"ansible_python_interpreter": "{{ ansible_playbook_python }}"},
    )
    assert (run.changes, spec(space)["leaseTransitions"]) == ([True] * 9, 2)


def test_a_holder_whose_clock_is_slow_keeps_it(space):
    slow = {"holderIdentity": "leader", "leaseDurationSeconds": 15, "renewTime": "2020-01-01T00:00:00.000000Z"}
    space.add("leases", "deploy", spec=slow)
    assert "held by leader" in space.fails("lease", **LOCK, holder="a")


def test_a_dead_holder_loses_it_although_its_clock_was_fast_and_a_label_is_new(space):
    held_since(space, 60)
    entries = space.get("leases/deploy")["metadata"]["managedFields"]
    space.patch("leases/deploy", spec={"renewTime": "2999-01-01T00:00:00.000000Z"})
    space.patch("leases/deploy", metadata={"managedFields": entries})
    space.patch("leases/deploy?fieldManager=labeller", metadata={"labels": {"new": "yes"}})
    space.ok("lease", **LOCK, holder="a")


@pytest.mark.parametrize("meanwhile", ["held", "released", "deleted"])
def test_a_job_that_has_lost_it_is_told(space, tmp_path, meanwhile):
    job = {**LOCK, "holder": "a", "run_folder": tmp_path}
    space.ok("lease", **job)
    assert "warnings" not in space.ok("lease", **job)
    space.ok("lease", **LOCK, holder="a", state="released")
    space.ok("lease", **LOCK, holder="b")
    if meanwhile == "released":
        space.ok("lease", **LOCK, holder="b", state="released")
    elif meanwhile == "deleted":
        space.send("DELETE", "leases/deploy")
    before = space.get("leases/deploy")
    assert "a has lost" in space.fails("lease", **{**job, "wait_timeout": 100})
    assert "a had lost" in space.ok("lease", **job, state="released")["warnings"][0]
    assert space.get("leases/deploy") == before
    space.ok("lease", **LOCK, holder="b", state="released")
    space.ok("lease", **job)


def test_a_bad_name_gives_the_servers_reason(space, gateway):
    assert "RFC 1123" in space.fails("lease", name="Deploy_Lock", holder="job-1", kube_api=gateway.url)
    assert gateway.count("POST") == 1

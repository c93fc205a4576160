from ansible_collections.kube.api.plugins.module_utils._merging.ownership import Writer, applied, owners_after
from tests.support.schemas import SCHEMA, entry, fields, items, thing

US = Writer("us", "Apply", "")


def owners(before, after, writer, listed=None):
    return {each["manager"]: each["fieldsV1"] for each in owners_after(before, after, writer, SCHEMA, listed)}


def test_an_apply_removes_what_it_alone_listed():
    live = thing(entry("us", "Apply", "spec.a", "spec.b"), entry("them", "Apply", "spec.b"), a=1, b=1, default=1)
    after, taken = applied(live, thing(c=1), US, SCHEMA)
    assert (after["spec"], taken) == ({"b": 1, "c": 1, "default": 1}, [])


def test_only_another_value_takes_a_field():
    live = thing(entry("them", "Update", "spec.a", "spec.b"), a=1, b=1)
    assert applied(live, thing(a=1, b=2), US, SCHEMA)[1] == [(".spec.b", "them")]


def test_our_own_update_is_another_writer():
    assert applied(thing(entry("us", "Update", "spec.a"), a=1), thing(a=2), US, SCHEMA)[1] == [(".spec.a", "us")]


def test_a_displaced_choice_is_taken_too():
    live = thing(entry("them", "Update", "spec.choice.a"), choice={"a": 1})
    assert applied(live, thing(choice={"b": 1}), US, SCHEMA)[1] == [(".spec.choice.a", "them")]


def test_an_update_owns_what_it_changed():
    theirs = entry("them", "Apply", "spec.same", "spec.changed", "spec.gone")
    before, after = thing(theirs, same=1, changed=1, gone=1), thing(theirs, same=1, changed=2)
    assert owners(before, after, Writer("us", "Update", "")) == {
        "them": fields("spec.same"),
        "us": fields("spec.changed"),
    }


def test_an_apply_owns_what_it_lists_and_shares_what_is_equal():
    theirs = entry("them", "Update", "spec.a")
    after = thing(theirs, a=1, items=items("x"), default=1)
    ours = {"f:spec": {"f:a": {}, "f:items": {'k:{"name":"x"}': {".": {}, "f:name": {}}}}}
    assert owners(thing(theirs, a=1), after, US, thing(a=1, items=items("x"))) == {"them": fields("spec.a"), "us": ours}


def test_a_status_write_owns_only_the_status():
    before, after = {**thing(a=1), "status": {"n": 1}}, {**thing(a=2), "status": {"n": 2}}
    assert owners(before, after, Writer("us", "Update", "status")) == {"us": fields("status.n")}

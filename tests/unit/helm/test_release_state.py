import pytest

from ansible_collections.kube.api.plugins.module_utils._helm.release_state import determine_release_state

# The statuses from revision 1 on, the state, the action for `present`, and the action for `absent`.
CASES = [
    ("", "ABSENT", "INSTALL", "NONE"),
    ("deployed", "DEPLOYED", "UPGRADE_IF_CHANGED", "UNINSTALL"),
    ("superseded failed deployed", "DEPLOYED", "UPGRADE_IF_CHANGED", "UNINSTALL"),
    ("pending-install deployed", "DEPLOYED", "UPGRADE_IF_CHANGED", "UNINSTALL"),
    ("failed", "FAILED", "UPGRADE", "UNINSTALL"),
    ("deployed failed", "FAILED", "UPGRADE", "UNINSTALL"),
    ("superseded superseded", "FAILED", "UPGRADE", "UNINSTALL"),
    ("deployed superseded", "FAILED", "UPGRADE", "UNINSTALL"),
    ("pending-install", "LOCKED", "UNLOCK", "UNLOCK"),
    ("deployed pending-upgrade", "LOCKED", "UNLOCK", "UNLOCK"),
    ("deployed failed pending-rollback", "LOCKED", "UNLOCK", "UNLOCK"),
    ("unknown", "LOCKED", "UNLOCK", "UNLOCK"),
    ("superseded uninstalling", "UNINSTALLING", "UNLOCK", "UNINSTALL"),
    ("superseded uninstalled", "UNINSTALLED", "INSTALL", "FINISH_UNINSTALL"),
    ("deployed uninstalled", "UNINSTALLED", "INSTALL", "FINISH_UNINSTALL"),
    ("superseded " * 8 + "failed deployed", "DEPLOYED", "UPGRADE_IF_CHANGED", "UNINSTALL"),
]


@pytest.mark.parametrize(("statuses", "state", "if_present", "if_absent"), CASES)
def test_state_and_action(statuses, state, if_present, if_absent):
    # The server lists revisions by name, so 10 precedes 2.
    history = dict(sorted(enumerate(statuses.split(), 1), key=lambda entry: str(entry[0])))
    decisions = [determine_release_state(history, should_exist=should_exist) for should_exist in (True, False)]
    assert [(found.name, action.name) for found, action in decisions] == [(state, if_present), (state, if_absent)]

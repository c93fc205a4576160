---
function: rollout.rollout
summary: Restart, undo, pause or resume a rollout, or show its history
description:
  - Does what C(kubectl rollout) does, for a Deployment, StatefulSet or DaemonSet.
  - A restart changes on every run, and so does an undo without O(to_revision).
groups: [result, namespace, name, manager, wait, wait_timeout, log_lines]
options:
  kind:
    is: Text
    required: true
    description: V(Deployment), V(StatefulSet) or V(DaemonSet), in any letter case, or as a plural or a short name such as V(sts).
  action:
    is: Text
    required: true
    choices: [restart, undo, pause, resume, history]
    description: What to do. Only a Deployment can V(pause) and V(resume).
  to_revision:
    is: Count
    description: The revision that V(undo) goes to, instead of the one before the current.
returns:
  resource:
    description: The object as the server last showed it.
    returned: success
    type: dict
  revisions:
    description: Each revision's C(revision), C(change_cause) and C(images), oldest first.
    returned: for history
    type: list
    elements: dict
examples: |
  - name: Restart a Deployment's pods (changes on every run)
    kube.api.rollout:
      kind: Deployment
      namespace: shop
      name: web
      action: restart
      wait: true

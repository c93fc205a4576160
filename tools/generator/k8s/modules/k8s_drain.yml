---
function: k8s.drain.k8s_drain
summary: Cordon, uncordon or drain a node
version_added: 0.2.0
description:
  - If a pod stands in the way, the task fails and leaves the node as it was.
groups: []
options:
  name: {is: AnyText, required: true, description: The node's name.}
  state: {is: Text, default: drain, never_blank: true, choices: [cordon, drain, uncordon], description: V(cordon) only keeps new pods away.}
  pod_selectors: {is: Selectors, aliases: [label_selectors], description: Only pods that meet all these label selectors.}
  delete_options:
    is: Suboptions
    default: {}
    description: How to drain.
    suboptions:
      force: {is: Flag, default: false, description: Also evict pods that have no owner.}
      ignore_daemonsets: {is: Flag, default: false, description: Go on although DaemonSets have pods on the node. Those pods stay.}
      delete_emptydir_data: {is: Flag, default: false, description: "Also evict pods with emptyDir volumes, whose data is lost."}
      disable_eviction: {is: Flag, default: false, description: "Delete the pods instead, which ignores disruption budgets."}
      terminate_grace_period: {is: Count, description: "How long each pod has to shut down. Without it, or with V(0), its own period counts."}
      wait_timeout:
        is: Seconds
        description:
          - The seconds to wait for a disruption budget, and for the pods to go. V(0) sets no limit. Without it, nothing is waited for.
          - Pods that are still shutting down by then draw a warning.
      wait_sleep: {is: Seconds, default: 5, description: "Accepted, and without effect. The pods are watched, not polled."}
returns:
  result: {description: "What was done, in words.", returned: success, type: str}
  counts:
    version_added: 0.3.0
    description: How many objects were C(created), C(configured), C(recreated), C(deleted) and C(unchanged), or in a dry run would be. They are the node and its pods.
    returned: always, for the objects that were reached
    type: dict
examples: |
  - name: Drain a node
    kube.api.k8s_drain:
      name: worker-1
      delete_options:
        ignore_daemonsets: true
        wait_timeout: 60
  - name: Let it take pods again
    kube.api.k8s_drain:
      name: worker-1
      state: uncordon

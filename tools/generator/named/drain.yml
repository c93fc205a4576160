---
function: drain.drain
summary: Cordon, uncordon or drain a node
description:
  - Like C(kubectl drain), it cordons the node, evicts its pods, and waits until they have gone.
  - It fails before any eviction if a pod needs O(ignore_daemonsets), O(delete_emptydir_data) or O(force), and the task lacks that option.
  - An eviction that a disruption budget holds back is retried until O(wait_timeout).
groups: [result, name, manager, wait_timeout]
options:
  state:
    is: Text
    default: drained
    never_blank: true
    choices: [cordoned, uncordoned, drained]
    description: V(cordoned) keeps new pods away, V(drained) also evicts those that are there, and V(uncordoned) lets the node take pods again.
  ignore_daemonsets:
    is: Flag
    default: false
    description: Go on although DaemonSets have pods on the node. Those pods stay.
  delete_emptydir_data:
    is: Flag
    default: false
    description: Also evict pods with emptyDir volumes, whose data is lost.
  force:
    is: Flag
    default: false
    description: Also evict pods that no controller will replace.
  disable_eviction:
    is: Flag
    default: false
    description: Delete the pods instead of evicting them, which ignores disruption budgets.
  grace_period_seconds:
    is: Count
    aliases: [grace_period]
    description: How long each pod has to shut down. V(0) means at once. Without it, or below 0, each pod's own period counts.
  pod_selector:
    is: LabelSelector
    description: Only pods with these labels. A selector string, a list of them, or a mapping.
  skip_wait_for_delete_timeout:
    is: Seconds
    description: Leave out pods whose deletion has been overdue for this many seconds.
returns:
  resource:
    description: The node.
    returned: success
    type: dict
  evicted:
    description: The pods that were evicted, or in a dry run would be, as C(namespace/name).
    returned: always
    type: list
    elements: str
  counts:
    version_added: 0.3.0
    description: How many objects were C(created), C(configured), C(recreated), C(deleted) and C(unchanged), or in a dry run would be. They are the node and its pods.
    returned: always, for the objects that were reached
    type: dict
examples: |
  - name: Drain a node
    kube.api.drain:
      name: worker-1
      ignore_daemonsets: true

  - name: Let it take pods again
    kube.api.drain:
      name: worker-1
      state: uncordoned

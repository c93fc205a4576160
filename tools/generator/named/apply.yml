---
function: manifests.apply
operation: {removes_what_is_left_out: true}
summary: Apply or remove manifests
description:
  - Creates the objects of your manifests, or brings them up to date, much as C(kubectl apply) does. Give O(src) or O(definition).
  - If an earlier apply set a field and the manifest now leaves it out, the field is removed. An object that leaves the input is deleted only with O(apply_set).
  - Unknown kinds and conflicts are all reported before the first write. The server checks fields only as each object arrives, so run check mode first.
  - Objects are sent by server-side apply, several at a time. Namespaces and CRDs go first.
groups: [namespace, wait, wait_timeout, log_lines]
options:
  src:
    is: ManifestFiles
    description: Files, https URLs, or folders whose C(.yaml), C(.yml) and C(.json) files are read.
  recursive:
    is: Flag
    default: false
    description: Also read the subfolders of O(src).
  definition:
    is: Manifests
    description: The objects themselves, as JSON or YAML text, a mapping, or a list of those.
  state:
    is: Text
    default: present
    choices: [present, absent]
    description: V(absent) deletes the objects, dependents before what they need. With O(apply_set) it deletes the whole set, whatever the input.
  force:
    is: Flag
    default: false
    description:
      - Overwrite a field that a controller, Helm or a person's C(kubectl edit), C(scale) or C(patch) has set to another value. Without this, the task fails and names that owner.
      - It is not needed for what C(kubectl apply), C(create) or C(replace), kubernetes.core or this collection wrote.
  take_over:
    is: FlagOrTexts
    default: false
    version_added: 0.2.0
    description:
      - Also remove fields that the manifest leaves out and that no earlier apply listed. Without this, they stay.
      - V(true) removes those that kubectl, kubernetes.core or this collection wrote, such as a label from C(kubectl create).
      - A list of field managers, such as V([helm]) or V([kubectl-edit]), does the same for what those wrote.
  recreate:
    is: Flag
    default: false
    version_added: 0.3.0
    description:
      - Delete an object and create it anew if the server refuses its change as immutable, such as a Job with a new image.
      - The new object is validated first. The old one has O(wait_timeout) to go.
      - A Namespace, CRD, PersistentVolumeClaim or PersistentVolume is never recreated. A StatefulSet keeps its pods and claims.
      - The replica count and a Secret's generated keys are kept. So are the claims that the object owns, unless O(prune_data) is set.
  field_manager:
    is: Text
    default: ansible-apply
    never_blank: true
    description: The name under which the server records the fields. With a name of your own, the task manages only the fields in its documents, and takes none over.
  field_validation:
    is: Text
    default: Strict
    choices: [Strict, Warn, Ignore]
    description: What the server does about a field that it does not know.
  apply_set:
    is: Text
    description:
      - A name for these objects, which turns on pruning. An object that an earlier run applied under this name, and that is no longer in the input, is deleted.
      - Nothing is pruned after a failure, if a source has no object, or if another task, host or loop item also applies the set. A warning then names the leftovers, for O(remove).
      - A ConfigMap, Secret or ServiceAccount that a pod still refers to is left for a later run. To tell, the user needs the right to list pods.
      - The set's members are listed in a ConfigMap in the task's namespace, so give the same namespace each time.
  remove:
    is: Texts
    never_blank: true
    version_added: 0.4.0
    description:
      - Members of O(apply_set) to prune, as C(KIND[.GROUP]/[NAMESPACE/]NAME), such as V(Deployment.apps/shop/web). Names that are not members are ignored.
      - It is for the leftovers of a set that several tasks share, and takes the place of O(src) and O(definition).
  prune_data:
    is: Flag
    default: false
    version_added: 0.2.0
    description:
      - With O(apply_set), also prune Namespaces, CRDs, PersistentVolumeClaims and PersistentVolumes, with all that they hold. Without this, they stay and draw a warning.
      - Also let the garbage collector delete such objects with an owner that is pruned or recreated.
returns:
  objects:
    description:
      - For each object its C(api_version), C(kind), C(namespace), C(name) and C(action), which is V(created), V(configured), V(recreated), V(unchanged), V(deleted) or V(absent).
      - C(added_by_hand) lists the fields that a person's kubectl has added and the manifest does not list.
    returned: always, for the objects that were reached
    type: list
    elements: dict
  counts:
    version_added: 0.3.0
    description: How many objects were C(created), C(configured), C(recreated), C(deleted) and C(unchanged), or in a dry run would be.
    returned: always, for the objects that were reached
    type: dict
examples: |
  - name: Install everything in a folder, and delete what has left it
    kube.api.apply:
      src: manifests/
      namespace: shop
      apply_set: shop
      wait: true

  - name: Apply one object
    kube.api.apply:
      namespace: shop
      definition:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: settings
        data:
          colour: blue

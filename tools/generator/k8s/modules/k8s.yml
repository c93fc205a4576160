---
function: k8s.manage.k8s
summary: Create, change or delete objects of any kind
version_added: 0.2.0
description:
  - An object that does not exist is created. One that exists has the definition merged into it.
groups: [k8s_object, k8s_definition, k8s_writing, k8s_hiding, k8s_wait, log_lines]
options:
  state:
    is: Text
    default: present
    choices: [present, absent, patched]
    description: V(patched) changes an object that exists, and creates none.
  template:
    is: Templates
    description:
      - Templates with the objects, as a path, a mapping or a list of those.
      - A mapping has C(path), and may have C(variable_start_string), C(variable_end_string), C(block_start_string),
        C(block_end_string), C(newline_sequence), C(trim_blocks) and C(lstrip_blocks).
  generate_name:
    is: AnyText
    description: The start of a name that the server completes. Each run creates another object.
  append_hash:
    is: Flag
    default: false
    description: End the name of a ConfigMap or Secret with a hash of its content. The filter P(kube.api.k8s_config_resource_name#filter) gives that name.
  label_selectors:
    is: Selectors
    description: With O(state=absent) and no name, delete the objects that meet all these. Otherwise, use only the definitions that do.
  delete_all:
    is: Flag
    default: false
    aliases: [all]
    description: With O(state=absent) and neither a name nor a definition, delete all objects of O(kind) in O(namespace).
  delete_options:
    is: Suboptions
    description: How to delete.
    suboptions:
      propagationPolicy:
        is: TextOrNull
        never_blank: true
        choices: [Foreground, Background, Orphan]
        description: What becomes of dependents. Else the kind's own default.
      gracePeriodSeconds: {is: Count, description: How long the object has to shut down.}
      preconditions:
        is: Suboptions
        description: Delete only this very object, or version.
        suboptions:
          resourceVersion: {is: AnyText, description: The object's version.}
          uid: {is: AnyText, description: The object's uid.}
  server_side_apply:
    is: Suboptions
    never_blank: true
    description: With O(apply), use the server's apply under a manager of your own.
    suboptions:
      field_manager: {is: AnyText, required: true, description: The manager's name.}
      force_conflicts: {is: Flag, default: false, description: Take fields from other managers.}
  validate:
    is: Suboptions
    description: The server validates every object. Without this option, a field that it does not know draws a warning.
    suboptions:
      fail_on_error: {is: Flag, description: Fail on such a field.}
      strict: {is: Flag, default: true, description: With V(false) such a field is ignored.}
      version: {is: AnyText, description: "Accepted, and without effect."}
  continue_on_error:
    is: Flag
    default: false
    description: Go on after an object has failed, and put the cause into that object's C(error).
returns:
  result:
    description:
      - The object. For several definitions, a mapping whose C(results) has C(changed), C(method), C(result) and any C(warnings) for each.
      - A Secret's values stand here only if the task has C(register) or refers to C(_task).
    returned: success
    type: raw
  method: {description: "V(create), V(update), V(replace), V(apply) or V(delete).", returned: for one object, type: str}
  duration: {description: The seconds of waiting., returned: with O(wait), type: int}
  counts:
    version_added: 0.3.0
    description: How many objects were C(created), C(configured), C(recreated), C(deleted) and C(unchanged), or in a dry run would be.
    returned: always, for the objects that were reached
    type: dict
examples: |
  - name: Create a ConfigMap, or merge into it
    kube.api.k8s:
      namespace: shop
      definition:
        kind: ConfigMap
        metadata:
          name: opening-hours
        data:
          monday: 9 to 5
  - name: Delete it
    kube.api.k8s:
      state: absent
      kind: cm
      namespace: shop
      name: opening-hours

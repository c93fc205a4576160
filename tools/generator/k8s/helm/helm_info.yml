---
function: k8s.helm_info.helm_info
summary: Read a Helm release
version_added: 0.3.0
description:
  - Returns the release's latest revision. The C(helm) program is needed only for O(get_all_values).
groups: [helm_release]
support: reads
options:
  release_state:
    is: AnyTexts
    description: "The states in which the release counts: V(all), V(deployed), V(failed), V(pending), V(uninstalled) or V(uninstalling). By default V(deployed) and V(failed)."
  get_all_values: {is: Flag, default: false, description: Also return the chart's default values.}
returns:
  status:
    description:
      - The latest revision, with C(name), C(namespace), C(revision), C(status), C(updated), C(chart) and C(app_version).
      - If the task has C(register) or refers to C(_task), it also has C(release_values), C(manifest), C(hooks) and C(notes), which may hold secrets.
    returned: if the release exists
    type: dict
examples: |
  - name: Read a release
    kube.api.helm_info:
      name: banner
      namespace: shop
    register: banner

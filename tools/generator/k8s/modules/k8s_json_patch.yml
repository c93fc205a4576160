---
function: k8s.json_patch.k8s_json_patch
summary: Change an object by a JSON patch
version_added: 0.2.0
description:
  - The object must exist.
groups: [k8s_object, k8s_hiding, k8s_wait, log_lines]
options:
  kind: {is: AnyText, required: true, description: "The kind, also in lower case, as a plural or by its short name."}
  name: {is: AnyText, required: true, description: The object's name.}
  patch: {is: Mappings, required: true, description: "The steps, each with C(op), C(path) and mostly C(value)."}
returns:
  result: {description: The object., returned: success, type: dict}
  duration: {description: The seconds of waiting., returned: with O(wait), type: int}
examples: |
  - name: Keep fewer old revisions
    kube.api.k8s_json_patch:
      kind: Deployment
      namespace: shop
      name: web
      patch:
        - op: replace
          path: /spec/revisionHistoryLimit
          value: 5

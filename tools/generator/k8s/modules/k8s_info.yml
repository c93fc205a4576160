---
function: k8s.info.k8s_info
summary: Read or list objects of any kind
version_added: 0.2.0
description:
  - A missing object, or a kind that is not served, gives an empty list. Without O(namespace), all namespaces are listed.
  - With O(wait), it first waits for a match. If none comes, the list is empty.
support: reads
groups: [k8s_object, k8s_labels, k8s_fields, k8s_hiding, k8s_wait, log_lines]
options:
  kind: {is: AnyText, required: true, description: "The kind, also in lower case, as a plural or by its short name."}
  metadata_only:
    is: Flag
    default: false
    version_added: 0.3.0
    description: Return only each object's C(metadata), as a C(PartialObjectMetadata). A list is then much smaller.
returns:
  resources: {description: The objects., returned: success, type: list, elements: dict}
  api_found: {description: Whether the server has the kind., returned: success, type: bool}
examples: |
  - name: List the web pods
    kube.api.k8s_info:
      kind: Pod
      namespace: shop
      label_selectors:
        - app = web
    register: web_pods

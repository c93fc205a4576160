---
function: k8s.cluster_info.k8s_cluster_info
summary: Describe the server and all its kinds
version_added: 0.2.0
description:
  - Returns the server's version, the kinds that it serves, and the connection that was used.
  - An API that is down is left out, with a warning.
support: reads
groups: []
options:
  invalidate_cache: {is: Flag, default: true, description: "Accepted, and without effect. The server is always asked."}
returns:
  apis:
    description: By API version and kind, C(name), C(singular_name), C(short_names), C(categories), C(namespaced) and C(preferred).
    returned: success
    type: dict
  connection:
    description: C(host), C(proxy), C(username), C(cert_file), C(ssl_ca_cert) and C(verify_ssl). C(password) is always null.
    returned: success
    type: dict
  version: {description: C(client) and C(server.kubernetes)., returned: success, type: dict}
examples: |
  - name: Ask what the server has
    kube.api.k8s_cluster_info:
    register: cluster

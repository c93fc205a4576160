---
function: keys.secret
operation: {removes_what_is_left_out: true}
summary: Create or update a Secret from text, files and random values
version_added: 0.2.0
description:
  - Makes a Secret as C(kubectl create secret) does, or updates it. M(kube.api.delete_core_v1_namespaced_secret) deletes it.
  - No value shows in the module's output. Ansible itself prints loop items, so keep values out of those.
  - A key that an earlier run set, and this one leaves out, is removed, unless another task, host or loop item also writes the Secret. A generated key stays. So does one that another tool has set.
groups: [result, namespace, name, keys]
options:
  type:
    is: Text
    description: The Secret's type. By default it follows from O(tls) or O(registry), and any other new Secret is V(Opaque).
  tls:
    is: Suboptions
    description: A certificate and its key, for C(tls.crt) and C(tls.key).
    suboptions:
      certificate: {is: Document, required: true, aliases: [cert], description: "A PEM file, or its text."}
      key: {is: Document, required: true, no_log: true, description: "A PEM file, or its text."}
  registry:
    is: Suboptions
    description: A login for pulling images, for C(.dockerconfigjson).
    suboptions:
      server: {is: Text, required: true, description: The registry's host.}
      username: {is: Text, required: true, description: The user.}
      password: {is: Text, required: true, no_log: true, description: The password or token.}
      email: {is: Text, description: The user's address.}
  generate:
    is: Texts
    description: Keys that get a random value of 32 letters and digits if they have none. They keep it even when a later task leaves them out.
  regenerate:
    is: Texts
    version_added: 0.3.0
    description: Keys that get a new random value, each time that the task runs.
  remove:
    is: Texts
    version_added: 0.3.0
    description: Keys to remove. This is the only way to remove a generated key.
returns:
  resource:
    description: The Secret, with its values hidden and without its uid.
    returned: success
    type: dict
  checksum:
    description: A value that changes when the content does, and tells nothing about it. Put it in a pod template's annotation, and the pods are replaced after each change.
    returned: success
    type: str
examples: |
  - name: Give the database a password, once
    kube.api.secret:
      namespace: shop
      name: database
      data:
        user: shop
      generate:
        - password
    register: database

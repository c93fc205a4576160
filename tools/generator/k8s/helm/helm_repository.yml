---
function: k8s.helm_repository.helm_repository
summary: Add or remove a Helm chart repository
version_added: 0.3.0
description:
  - It changes Helm's own list of repositories, where the task runs. The connection options are accepted, and without effect.
groups: []
support: predicts
requirements: [Helm 3.13 or later where the task runs, PyYAML]
options:
  repo_name: {is: AnyText, required: true, never_blank: true, aliases: [name], description: The name by which charts refer to it.}
  repo_url: {is: Text, aliases: [url], description: Its URL.}
  repo_username: {is: AnyText, aliases: [username], description: The user for its login. Helm stores the login.}
  repo_password: {is: AnyText, aliases: [password], no_log: true, description: That user's password.}
  repo_ca_cert: {is: File, description: A file with the CA of its certificate.}
  repo_state: {is: Text, never_blank: true, default: present, choices: [present, absent], aliases: [state], description: Whether Helm should know it.}
  pass_credentials: {is: Flag, default: false, no_log: false, description: Also send the login to other hosts that its index names.}
  force_update: {is: Flag, default: false, aliases: [force], description: "Fetch its index again, and replace an entry that has another URL."}
  insecure_skip_tls_verify: {is: Flag, default: false, aliases: [skip_tls_certs_check], description: Do not verify its certificate.}
returns:
  repo_name: {description: Its name., returned: success, type: str}
  repo_url: {description: Its URL., returned: success, type: str}
  command: {description: "The command that changed the list, if any.", returned: success, type: str}
  stdout: {description: Its output., returned: success, type: str}
  stderr: {description: Its warnings., returned: success, type: str}
examples: |
  - name: Add a repository
    kube.api.helm_repository:
      name: shop
      url: "{{ charts_url }}"

---
function: k8s.containers.k8s_exec
summary: Run a command in a container
version_added: 0.2.0
description:
  - It always reports a change, fails on a non-zero exit code, and is skipped in a dry run.
  - If the connection to the node drops, the task fails and returns no RV(rc).
requirements:
  - websocket-client
support: skips
groups: [k8s_pod]
options:
  command: {is: AnyText, required: true, description: "The command, split into words as a shell would. No shell interprets it."}
returns:
  rc: &code {description: The exit code., returned: when the command ran to completion, type: int}
  return_code: *code
  stdout: {description: Its output., returned: always, type: str}
  stderr: {description: Its error output., returned: always, type: str}
  stdout_lines: {description: The lines of its output., returned: always, type: list, elements: str}
  stderr_lines: {description: The lines of its error output., returned: always, type: list, elements: str}
examples: |
  - name: Run a command (changes on every run)
    kube.api.k8s_exec:
      namespace: shop
      pod: toolbox
      command: echo 'hello there'
    register: greeting

---
function: pod_exec.pod_exec
summary: Run a command in a container
description:
  - Like M(ansible.builtin.command), it always reports a change, fails on a non-zero exit code, and is skipped in a dry run.
  - No shell interprets the command's arguments, unless the command starts one.
  - If the connection to the node drops, the task fails and returns no RV(rc). To detect that with O(stdin), the container needs C(sh).
requirements:
  - websocket-client
  - Kubernetes 1.30 or later, for O(stdin)
  - sh in the container, for O(dest)
support: skips
groups: [namespace, pod, container]
options:
  command:
    is: Texts
    required: true
    description: The program, then each of its arguments.
  stdin:
    is: Text
    description: Text for its input. No newline is added.
  dest:
    is: Text
    never_blank: true
    version_added: 0.3.0
    description:
      - A file for the output, which may be binary and of any size. It is on the host that runs the task, in a folder that exists.
      - The file appears, or replaces an older one, only if the command succeeded and all its output arrived. Its mode is 0600.
returns:
  pod:
    version_added: 0.3.0
    description: The name of the pod that was used.
    returned: when a pod was chosen, which a dry run does not do
    type: str
  rc:
    description: The exit code.
    returned: when the command ran
    type: int
  stdout:
    description: Its output. Bytes that are not UTF-8 are replaced, with a warning.
    returned: when the command ran without O(dest)
    type: str
  stderr:
    description: Its error output.
    returned: when the command ran
    type: str
  stdout_lines:
    description: The lines of its output.
    returned: when the command ran without O(dest)
    type: list
    elements: str
  stderr_lines:
    description: The lines of its error output.
    returned: when the command ran
    type: list
    elements: str
  dest:
    version_added: 0.3.0
    description: The absolute path of the file.
    returned: when the file was written
    type: str
  size:
    version_added: 0.3.0
    description: The file's size in bytes.
    returned: when the file was written
    type: int
examples: |
  - name: Count words in the container (changes on every run)
    kube.api.pod_exec:
      namespace: shop
      name: toolbox
      command: [wc, -w]
      stdin: one two three
    register: counted

  - name: Save binary output from one of a Deployment's pods (changes on every run)
    kube.api.pod_exec:
      namespace: shop
      name: deployment/web
      command: [gzip]
      stdin: one two three
      dest: words.gz

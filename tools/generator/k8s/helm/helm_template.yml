---
function: k8s.helm_template.helm_template
summary: Render a Helm chart
version_added: 0.3.0
description:
  - It reaches no cluster, so the connection options are without effect. It is a change only if a file in O(output_dir) changes.
groups: [helm_chart, helm_login]
support: predicts
requirements: [Helm 3.13 or later where the task runs, PyYAML]
options:
  chart_ref:
    is: Chart
    required: true
    description: A folder or an archive, V(REPOSITORY/NAME), an V(oci://) or V(https://) URL, or a name in O(chart_repo_url).
  release_name: {is: AnyText, aliases: [name], description: The release's name in the templates.}
  release_namespace: {is: AnyText, description: The release's namespace in the templates.}
  disable_hook: {is: Flag, default: false, description: Leave out the hooks.}
  include_crds: {is: Flag, default: false, description: Add the chart's C(crds) folders.}
  show_only: {is: AnyTexts, description: "Only these templates, such as V(templates/service.yaml)."}
  output_dir: {is: File, description: Write the files into this folder.}
  insecure_registry: {is: Flag, default: false, description: Do not verify the certificate of the chart's repository.}
  kube_version: {is: Text, description: The Kubernetes version that the templates see.}
  api_versions: {is: AnyTexts, description: "Further APIs that the templates see, such as V(example.com/v1/Widget)."}
returns:
  stdout: {description: "The rendered manifests, unless O(output_dir) is given.", returned: success, type: str}
  stderr: {description: Helm's warnings., returned: success, type: str}
  command: {description: The command., returned: success, type: str}
examples: |
  - name: Render a chart
    kube.api.helm_template:
      chart_ref: chart/
    register: rendered

---
# What kubernetes.core has and kube.api lacks. The switch stops a play that uses any of it.
modules: [helm_plugin, helm_plugin_info, helm_pull, helm_registry_auth, kubeconfig]
connection: [kubectl]
# Other collections, such as community.okd and kubevirt.core, import these.
module_utils:
  - ansiblemodule
  - apply
  - args_common
  - client.discovery
  - client.resource
  - common
  - copy
  - exceptions
  - hashes
  - helm
  - helm_args_common
  - k8s.client
  - k8s.core
  - k8s.exceptions
  - k8s.resource
  - k8s.runner
  - k8s.service
  - k8s.waiter
  - k8sdynamicclient
  - kubeconfig
  - selector
  - version

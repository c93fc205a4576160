---
# The options that modules share, each declared once. Both the docs and the argument specs come from here.
#   is           its class in module_utils/_input/options.py
#   never_blank  a blank value is an error, and does not count as "not given"
# The other keys are Ansible's.

# Each group becomes a documentation fragment, and a class in module_utils/_options.py.
groups:
  connection:
    kube_api:
      is: Text
      never_blank: true
      aliases: [host]
      description:
        - The API server's address. Without it, E(K8S_AUTH_HOST) or else the default kubeconfig names the server.
        - The Ansible variable C(kube_api_host) supplies it too, and wins over the environment. The other connection options have such a variable
          under their own name, such as C(kube_api_token), C(kube_api_kubeconfig) and C(kube_api_context).
    token:
      is: Text
      never_blank: true
      aliases: [api_key]
      no_log: true
      description: A bearer token, which replaces credentials from any other source. Also E(K8S_AUTH_API_KEY).
    ca_file:
      is: File
      aliases: [ca_cert, ssl_ca_cert]
      description: A PEM file with the cluster's CA, used instead of the system's store. Also E(K8S_AUTH_SSL_CA_CERT).
    validate_certs:
      is: Flag
      aliases: [verify_ssl]
      description: Whether to verify the server's certificate. That is done unless you turn it off, which draws a warning. Also E(K8S_AUTH_VERIFY_SSL).
    client_cert:
      is: File
      aliases: [cert_file]
      description: A PEM file with a client certificate. Also E(K8S_AUTH_CERT_FILE).
    client_key:
      is: File
      aliases: [key_file]
      no_log: false
      description: A PEM file with the key of O(client_cert). Also E(K8S_AUTH_KEY_FILE).
    kubeconfig:
      is: Kubeconfigs
      never_blank: true
      description: A kubeconfig, as a path, several paths (V(a:b)), a mapping or text. Also E(K8S_AUTH_KUBECONFIG). Else E(KUBECONFIG) or C(~/.kube/config).
    context:
      is: Text
      never_blank: true
      description: The kubeconfig's context to use instead of the current one. Also E(K8S_AUTH_CONTEXT).
    in_cluster:
      is: Flag
      description: Use the service account of the pod in which the task runs. Only the C(k8s) modules also use it unasked.
    proxy:
      is: Text
      description: An http, https or socks5 proxy. Also E(K8S_AUTH_PROXY). Else the kubeconfig's, or E(HTTPS_PROXY) with E(NO_PROXY).
    impersonate_user:
      is: Text
      never_blank: true
      description: A user to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
    impersonate_groups:
      is: Texts
      description: The groups of O(impersonate_user). Also E(K8S_AUTH_IMPERSONATE_GROUPS), separated by commas.
    default_namespace:
      is: Text
      never_blank: true
      description: The namespace to use when neither the task nor the object names one. Else the context's, or V(default), except in the C(k8s) modules.
    request_timeout:
      is: Timeout
      description:
        - The seconds that one request may take, with all its retries.
        - Without it, connecting and retries have 30 seconds, and each response has 70, which is more than the API server's own limit.
  dry_run:
    dry_run:
      is: DryRun
      never_blank: true
      description: V(All) or V(true) does what check mode does. V(false) never overrides check mode. A read then sees what earlier dry runs would have done.
  remote_src:
    remote_src:
      is: Flag
      default: true
      version_added: 0.3.0
      description:
        - Whether the files that the task names are on the host where it runs. The connection's files always are.
        - With V(false) they come from the controller, are found as M(ansible.builtin.copy) finds them, and may be encrypted with Vault.

  result:
    show_managed_fields:
      is: Flag
      default: false
      description: Keep C(metadata.managedFields) in the result.
  name:
    name:
      is: Text
      never_blank: true
      required: true
      description: The object's name.
  name_or_metadata:
    name:
      is: Text
      never_blank: true
      description: The object's name, if C(metadata.name) does not give it.
  namespace:
    namespace:
      is: Text
      never_blank: true
      description: The namespace. Else any that the object gives, O(default_namespace), the context's, or V(default), in that order.
  any_kind:
    api_version:
      is: Text
      never_blank: true
      description: The group and version, such as V(cert-manager.io/v1). Leave it out for a built-in kind, to get the one that kubectl would use.
    kind:
      is: Text
      required: true
      description:
        - The kind, such as V(Certificate). It may be any that the server serves.
        - Without O(api_version) it is a built-in kind, in any letter case, or its plural or short name.
  all_namespaces:
    all_namespaces:
      is: Flag
      default: false
      description: Look in every namespace, instead of in O(namespace).
  pod:
    name:
      is: Text
      never_blank: true
      description:
        - A pod's name, or as in kubectl a workload such as V(deployment/web) or V(sts/db). Give this or O(label_selector).
        - The kind may be Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job or Service.
        - Of a workload's pods, the one that has been ready for longest is used. The task fails if none is ready.
    label_selector:
      is: LabelSelector
      version_added: 0.3.0
      description: Use a ready pod with these labels, chosen as for a workload. A selector string, a list of them, or a mapping.
  container:
    container:
      is: Text
      description: The container. Else the one that the C(kubectl.kubernetes.io/default-container) annotation names, or the first.
  subresource:
    subresource:
      is: Text
      description: A subresource to address instead of the whole object, such as V(status) or V(scale).
  own_kind:
    api_version: &own_api_version
      is: Text
      description: Filled in. If given, it must agree with the module.
    kind:
      is: Text
      description: Filled in. If given, it must agree with the module.
  # A Puppet task's module has this on top of own_kind.
  puppet_spelling:
    api_version: {<<: *own_api_version, aliases: [apiversion]}
  body:
    body:
      is: Document
      description:
        - What to send, as a mapping, as JSON or YAML text, or as the path of a file that holds one. A JSON patch is a list.
        - An option for one of its fields overrides that field, except that C(metadata) is merged.
    field_validation:
      is: Text
      default: Strict
      choices: [Strict, Warn, Ignore]
      description: What the server does about a field that it does not know. Servers before 1.25 ignore such fields.
  manager:
    field_manager:
      is: Text
      default: ansible
      description: The name under which the server records the fields that this task sets.
  read:
    missing_ok:
      is: Flag
      default: false
      description: Return nothing for an object that does not exist, instead of failing. A missing CRD counts too, and draws a warning.
  selection:
    label_selector:
      is: LabelSelector
      description: Only objects with these labels. A selector string, a list of them, or a mapping.
    field_selector:
      is: FieldSelector
      description: Only objects with these field values. A selector string, a list of them, or a mapping.
    limit:
      is: Count
      description: Handle one page of at most this many objects, instead of all.
    continue:
      is: Text
      description: The token with which an earlier page ended.
    resource_version:
      is: Text
      description: A version of the collection that the server's answer may not be older than, or from which to watch.
    timeout_seconds:
      is: Seconds
      description: How long the server may spend on the call, or how long a watch lasts.
  list:
    metadata_only:
      is: Flag
      default: false
      description: Fetch only each object's metadata.
    watch:
      is: Flag
      default: false
      description: Return the events seen within O(timeout_seconds), or else O(request_timeout), instead of the objects.
    allow_watch_bookmarks:
      is: Flag
      description: Let a watch include C(BOOKMARK) events.
  patch:
    patch_type:
      is: Text
      choices: [strategic, merge, json, apply]
      description:
        - How the patch is read. V(strategic) merges lists such as containers by name, V(merge) replaces lists,
          V(json) takes a list of steps, and V(apply) is server-side apply.
        - The default is V(strategic), V(merge) for a custom resource, and V(json) for a list.
    force:
      is: Flag
      default: false
      description: With O(patch_type=apply), take fields from other managers.
    field_manager:
      is: Text
      description: The name under which the server records the fields that this task sets. By default V(ansible), but O(patch_type=apply) needs a name of your own.
  delete:
    body:
      is: Document
      description: DeleteOptions, such as C(preconditions), as a mapping, as JSON or YAML text, or as the path of a file.
    grace_period_seconds:
      is: Count
      description: How long the object has to shut down. V(0) means at once.
    orphan_dependents:
      is: Flag
      never_blank: true
      description: Leave the objects that this one owns. The older form of O(propagation_policy=Orphan).
    propagation_policy:
      is: Text
      never_blank: true
      choices: [Background, Foreground, Orphan]
      description: What happens to the objects that this one owns. They are deleted in the background unless you say otherwise.
  delete_all:
    delete_all:
      is: Flag
      default: false
      description: Confirms that a task with no selector is meant to delete every object.
  keys:
    labels:
      is: Mapping
      description: The object's labels. One that an earlier run set, and this one leaves out, is removed.
    annotations:
      is: Mapping
      description: The object's annotations. One that an earlier run set, and this one leaves out, is removed.
    data:
      is: Mapping
      description: Keys with their text.
    files:
      is: KeyedFiles
      description:
        - Files, whose names become the keys, or V(KEY=path). A folder stands for the regular files that are right in it.
        - A file may be binary, or encrypted with Vault.
    env_file:
      is: Files
      description: Files with lines of V(NAME=value). Quotes and spaces are part of the value, as for kubectl.
    field_manager:
      is: Text
      default: ansible-keys
      never_blank: true
      description: The name under which the keys are recorded. Two tasks that set different keys of one object each need their own.
  wait:
    wait:
      is: Flag
      default: false
      description: Return only when the object is ready or, after a deletion, gone. A dry run does not wait.
  wait_timeout:
    wait_timeout:
      is: Seconds
      default: 300
      description: The seconds after which waiting fails. With V(0), the task looks only once.
  ignore_fields:
    ignore_fields:
      is: IgnoredFields
      never_blank: true
      version_added: 0.4.0
      description: Fields that a controller or another task changes. They are not drift, and a repair keeps their live values.
      suboptions:
        kind: {is: Text, required: true, never_blank: true, description: "The objects' kind, such as V(Deployment)."}
        name: {is: Text, never_blank: true, description: The object's name. By default every object of the kind matches.}
        namespace: {is: Text, never_blank: true, description: The object's namespace. By default every namespace matches.}
        path:
          is: Text
          required: true
          never_blank: true
          description:
            - The field, with everything below it, such as V(spec.replicas) or V(metadata.annotations['a.b/c']).
            - In a list, V([0]) selects an item by index, C([name=main]) by name, and V([*]) selects all.

  log_lines:
    log_lines:
      is: Lines
      default: 0
      version_added: 0.3.0
      description:
        - If waiting fails, add this many lines from the end of the failing containers' logs to the message.
        - In a crash loop they are from before the restart. Logs may hold secrets, so none are shown by default.

# Query parameters that no group covers. Their types come from the catalog.
parameters:
  exact: Accepted, as by the Puppet tasks, and never sent.
  export: Kubernetes has removed this, so V(true) is an error.
  follow: Keep reading until the container ends or O(request_timeout) is over.
  ignoreStoreReadErrorWithClusterBreakingPotential: Delete an object that the server cannot decode, skipping finalizers. A last resort.
  insecureSkipTLSVerifyBackend: Let the API server accept a kubelet whose certificate is not valid.
  limitBytes: Stop after about this many bytes.
  pretty: Accepted, as by the Puppet tasks, and never sent.
  previous: Read the log of the container's run before its last restart.
  resourceVersionMatch: How O(resource_version) is meant, V(Exact) or V(NotOlderThan).
  sendInitialEvents: Start a watch with an event for each object that exists.
  shardSelector: List only one shard of the objects. Servers before 1.36 ignore it, so a deletion refuses it.
  sinceSeconds: Only the lines of the last so many seconds.
  stream: Only V(Stdout) or V(Stderr), on servers that can tell them apart.
  tailLines: Only this many lines from the end.
  timestamps: Start each line with its time.

# Those whose class does not follow from their type.
parameter_classes: {export: Export, pretty: Raw}

# The top-level fields of objects. Their types come from the catalog. `Kind.field` wins over `field`.
fields:
  action: What was done, or what failed.
  addressType: The type of all its addresses, V(IPv4), V(IPv6) or V(FQDN).
  aggregationRule: Selects other cluster roles whose rules are gathered into this one.
  allowVolumeExpansion: Whether its volumes may grow.
  allowedTopologies: Where its volumes may be made.
  automountServiceAccountToken: Whether pods get its token unless they say otherwise.
  binaryData: Keys with values that are not text, in base64.
  capacity: The storage that is free, as a quantity.
  count: How often it has happened.
  data: Keys with text values.
  ControllerRevision.data: The state that this revision records.
  Secret.data: Keys with values in base64.
  deleteOptions: The DeleteOptions for the pod, such as C(gracePeriodSeconds).
  deprecatedCount: The count, for readers of core events.
  deprecatedFirstTimestamp: The first time, for readers of core events.
  deprecatedLastTimestamp: The latest time, for readers of core events.
  deprecatedSource: The source, for readers of core events.
  description: When to use this class.
  driverName: The CSI driver that it is for.
  endpoints: The backends, each with its addresses and conditions.
  eventTime: When it was first seen.
  firstTimestamp: When it was first recorded.
  globalDefault: Whether pods that name no priority class get this one.
  handler: The name under which nodes know the container runtime.
  imagePullSecrets: The Secrets with which its pods pull images.
  immutable: Forbids any later change of the data.
  involvedObject: The object that the event is about.
  lastTimestamp: When it was last recorded.
  maximumVolumeSize: The largest volume that can be made, as a quantity.
  message: The event's C(message), under another name because Ansible reserves that one.
  metadata: The object's metadata. The usual fields are C(labels) and C(annotations) (mappings of strings), C(finalizers) (list of strings) and C(ownerReferences) (list of OwnerReference mappings).
  mountOptions: The options with which its volumes are mounted.
  nodeTopology: Selects the nodes that can reach this storage.
  note: What happened, in words.
  overhead: The resources that the runtime itself takes for each pod.
  parameters: Settings for the storage driver.
  ports: The ports that every endpoint offers.
  preemptionPolicy: Whether its pods may push out others, V(PreemptLowerPriority) or V(Never).
  provisioner: The driver that makes its volumes.
  reason: Why it happened, in one word.
  reclaimPolicy: What happens to a volume that is released, V(Delete) or V(Retain).
  regarding: The object that the event is about.
  related: A second object that is involved.
  reportingComponent: The controller that reports it.
  reportingController: The controller that reports it.
  reportingInstance: Which instance of the controller reports it.
  revision: The number of this revision.
  roleRef: The role that is granted. It cannot be changed later.
  rollbackTo: The revision to go back to.
  rules: What the role allows.
  scheduling: Which nodes offer this runtime.
  secrets: The Secrets that its pods may mount.
  series: How often, and until when, the event has recurred.
  source: The component and host that report it.
  spec: The desired state.
  Custom.spec: The desired state. Give other top-level fields in O(body).
  Scale.spec: The desired state, which must hold C(replicas).
  status: The observed state.
  storageClassName: The storage class that it is for.
  stringData: Keys with text values, which are stored in O(data).
  subjects: The users, groups and service accounts that get the role.
  subsets: Sets of addresses, each with the ports that they offer.
  target: The node to bind the pod to.
  template: The pod that it describes.
  Event.type: V(Normal) or V(Warning).
  Secret.type: What the data is for, such as V(kubernetes.io/tls).
  updatedAnnotations: Annotations to set on the Deployment.
  value: The priority. Higher goes first.
  volumeBindingMode: When a volume is made, V(Immediate) or V(WaitForFirstConsumer).
  webhooks: The webhooks, each with its address and rules.

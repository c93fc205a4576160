---
# What the modules that bear kubernetes.core's names share. The form is that of ../options.yml.

# Our own connection options, where kubernetes.core takes a blank one as not given.
changed:
  kube_api: {is: TextOrNull}
  context: {is: TextOrNull}
  token: {never_blank: false}
  default_namespace: {never_blank: false}
  kubeconfig: {never_blank: false}
  impersonate_user: {never_blank: false}
  impersonate_groups: {is: AnyTexts}

groups:
  k8s_connection:
    username:
      is: AnyText
      description: A user for basic authentication, where there is no other credential. Also E(K8S_AUTH_USERNAME).
    password:
      is: AnyText
      no_log: true
      description: The password of O(username). Also E(K8S_AUTH_PASSWORD).
    no_proxy:
      is: AnyText
      description: Hosts, domains and networks that are reached without a proxy, separated by commas. Also E(K8S_AUTH_NO_PROXY).
    proxy_headers:
      is: Suboptions
      description: Headers for the proxy. Each also has a variable of its own, of which one example is E(K8S_AUTH_PROXY_HEADERS_USER_AGENT).
      suboptions:
        proxy_basic_auth: {is: AnyText, no_log: true, description: "A user and password, as V(user:password), for C(Proxy-Authorization)."}
        basic_auth: {is: AnyText, no_log: true, description: "A user and password, as V(user:password), for C(Authorization)."}
        user_agent: {is: AnyText, description: The C(User-Agent).}
    persist_config:
      is: Flag
      description: Accepted, and without effect. A kubeconfig is never written.

  helm_connection:
    binary_path: {is: Text, description: The C(helm) program. By default it is found in E(PATH).}
    context: {is: TextOrNull, never_blank: true, aliases: [kube_context], description: The kubeconfig's context.}
    kubeconfig: {is: Kubeconfigs, aliases: [kubeconfig_path], description: A kubeconfig.}

  helm_release:
    release_name: {is: AnyText, required: true, never_blank: true, aliases: [name], description: The release's name.}
    release_namespace: {is: AnyText, required: true, never_blank: true, aliases: [namespace], description: The release's namespace.}

  helm_chart:
    chart_repo_url: {is: Text, description: The repository or registry in which O(chart_ref) is a chart's name.}
    chart_version: {is: Text, description: "The chart's version, or a range. By default the newest."}
    dependency_update: {is: Flag, default: false, aliases: [dep_up], description: First update the dependencies of a chart in a folder.}
    update_repo_cache: {is: Flag, default: false, description: "Fetch the repositories' indexes again, and compare a published chart even if O(chart_version) is exact."}
    values_files:
      is: Files
      description:
        - Files or URLs with values, also those of a getter plugin. Later ones win.
        - On the controller, a relative path is found as M(ansible.builtin.copy) finds it, and Vault's encryption is undone.
    release_values: {is: Mapping, aliases: [values], description: Values that win over O(values_files).}
    set_values:
      is: HelmAssignments
      description:
        - Values that win over all others. Each item has a C(value) in the form of Helm's C(--set), such as V(image.tag=1.2).
        - Its C(value_type) is V(raw), which is the default, V(string), V(json), V(file) or V(literal). With V(json), the value may be a whole object.

  helm_login:
    repo_username: {is: AnyText, description: The user for the chart's repository or registry. The login is not stored.}
    repo_password: {is: AnyText, no_log: true, description: That user's password.}
    repo_ca_cert: {is: File, description: A file with the CA of that repository or registry.}
    pass_credentials: {is: Flag, default: false, no_log: false, description: Also send the login to other hosts that the repository's index names.}
    plain_http: {is: Flag, default: false, description: Reach the registry without TLS.}

  k8s_object:
    api_version: &api_version
      is: AnyText
      default: v1
      aliases: [api, version]
      description: The group and version. A version alone also finds the kinds of other groups.
    kind: &kind
      is: AnyText
      description: The kind, also in lower case, as a plural or by its short name.
    name: &name
      is: AnyText
      description: The object's name.
    namespace: &namespace
      is: AnyText
      description: The namespace. The kubeconfig's own is never used, so a namespaced object needs this or O(default_namespace).

  k8s_definition:
    resource_definition:
      is: Definitions
      aliases: [definition, inline]
      description:
        - Objects, as a mapping, YAML text or a list of those.
        - What an object says of its kind, name and namespace wins over the options of those names.
    src:
      is: File
      description: A file or URL with the objects. On the controller, a relative path is found as M(ansible.builtin.copy) finds it.

  k8s_writing:
    force:
      is: Flag
      default: false
      description: Replace an object that exists, instead of merging into it.
    apply:
      is: Flag
      default: false
      description: Apply the object on the client's side, with kubectl's annotation. What an earlier apply listed, and this one leaves out, is removed.
    merge_type:
      is: AnyTexts
      choices: [merge, strategic-merge, json]
      description: The sorts of merge to try, in order. By default V(strategic-merge), then V(merge). V(json) is passed over.

  k8s_labels:
    label_selectors:
      is: Selectors
      description: Only objects that meet all these label selectors.

  k8s_fields:
    field_selectors:
      is: Selectors
      description: Only objects that meet all these field selectors.

  k8s_hiding:
    hidden_fields:
      is: AnyTexts
      description:
        - Fields to leave out of the result and the diff. V(metadata.managedFields) and V(metadata.annotations[a.b/c]) are examples of them.
        - A write that changes only hidden fields is still reported as a change.

  k8s_wait:
    wait:
      is: Flag
      default: false
      description:
        - Wait until a Deployment, DaemonSet, StatefulSet, Pod or ClusterOperator is ready, or any object has O(wait_condition).
        - After a deletion, wait until the object has gone.
    wait_sleep:
      is: Seconds
      default: 5
      description: Accepted, and without effect. The object is watched, not polled.
    wait_timeout:
      is: Count
      default: 120
      description: The seconds after which waiting for one object fails.
    wait_condition:
      is: Suboptions
      description: A condition of the object's status to wait for. It needs O(wait).
      suboptions:
        type: {is: AnyText, description: "The condition's type, such as V(Ready)."}
        status: {is: Raw, default: true, description: "V(true), V(false) or V(Unknown)."}
        reason: {is: AnyText, description: The reason that it must give.}

  k8s_pod:
    namespace: {is: AnyText, required: true, description: The pod's namespace.}
    pod: {is: AnyText, required: true, description: The pod's name.}
    container: {is: AnyText, description: The container. Else the pod's first.}

  k8s_lookup:
    cluster_info:
      is: AnyText
      choices: [version, api_groups]
      description: Return the server's version or the names of its API groups, instead of objects.
    api_version: *api_version
    kind: *kind
    resource_name: *name
    namespace: *namespace
    label_selector: {is: LabelSelector, description: Only objects with these labels.}
    field_selector: {is: FieldSelector, description: Only objects with these field values.}
    resource_definition: {is: Raw, description: "An object whose kind, name and namespace say what to fetch."}
    src: {is: File, description: A file or URL with such an object.}

on_failure:
  error: {description: "The HTTP status code, or else the message. With C(continue_on_error), a mapping with C(msg).", returned: on failure, type: raw}
  status: {description: The HTTP status code., returned: when the server refuses, type: int}
  reason: {description: "The HTTP status in words, such as C(Not Found).", returned: when the server refuses, type: str}

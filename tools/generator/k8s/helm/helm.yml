---
function: k8s.helm.helm
summary: Install, upgrade, roll back or remove a Helm release
version_added: 0.3.0
description:
  - Installs a chart as an ordinary Helm release. An existing release is upgraded only if its latest revision has failed, or had another chart, other values or another post-renderer.
  - An object that was deleted or edited by hand draws a warning, and O(repair_drift) restores it.
  - Check mode sends the rendered objects through the server's dry run.
groups: [helm_release, helm_chart, helm_login, ignore_fields, log_lines]
requirements: [Helm 3.13 or later where the task runs, PyYAML]
options:
  chart_ref:
    is: Chart
    description: A folder or an archive, V(REPOSITORY/NAME), an V(oci://) or V(https://) URL, a getter plugin's URL, or a name in O(chart_repo_url).
  release_state: {is: Text, never_blank: true, default: present, choices: [present, absent], aliases: [state], description: Whether the release should be installed.}
  revision: {is: Count, never_blank: true, description: "Go back to this revision, instead of giving a chart and values."}
  repair_drift: {is: Flag, default: false, description: "Restore the objects that are missing or were changed, with no new revision."}
  update_crds: {is: Flag, default: false, description: "Apply the chart's C(crds) folders, which Helm itself never updates."}
  unlock_after: {is: Seconds, description: "Mark a release as failed, and go on, if it has been pending for this many seconds."}
  prune_data: {is: Flag, default: false, version_added: 0.4.0, description: "Allow an upgrade, a rollback or O(atomic) to delete a claim, a volume, a Namespace, or a CRD that has objects."}
  reset_values: {is: Flag, never_blank: true, description: "Use only the task's values. By default V(true), unless the task has O(reuse_values) or O(reset_then_reuse_values)."}
  reuse_values: {is: Flag, never_blank: true, description: "Lay the task's values over the release's earlier ones, and keep the earlier chart's defaults."}
  reset_then_reuse_values: {is: Flag, never_blank: true, default: false, description: "Lay the task's values over the release's earlier ones, and take the new chart's defaults."}
  disable_hook: {is: Flag, never_blank: true, default: false, description: Run no hooks.}
  force: {is: Flag, default: false, description: "Upgrade on every run, and replace the objects instead of patching them."}
  purge: {is: Flag, never_blank: true, default: true, description: Remove the release's history along with it.}
  wait: {is: Flag, default: false, description: "Let Helm wait until the objects are ready, or have gone."}
  wait_for_jobs: {is: Flag, default: false, description: "With O(wait), also wait until Jobs are complete."}
  timeout: {is: Duration, description: "How long Helm waits for the objects, and for each hook, such as V(90s) or V(10m). By default five minutes."}
  wait_timeout: {is: Duration, description: An older name of O(timeout).}
  atomic: {is: Flag, default: false, description: "Wait, and undo an install or an upgrade that fails."}
  cleanup_on_fail: {is: Flag, default: false, description: Delete the new objects of an upgrade that fails.}
  server_side: {is: AnyText, choices: [auto, "true", "false"], description: Whether Helm 4 uses server-side apply.}
  force_conflicts: {is: Flag, default: false, description: Let Helm 4 take fields that others own.}
  take_ownership: {is: Flag, default: false, description: Adopt objects that exist and are not this release's.}
  create_namespace: {is: Flag, default: false, description: Create the release's namespace when installing.}
  post_renderer: {is: Text, description: "A program for Helm 3, or a plugin for Helm 4, that edits the rendered objects."}
  replace: {is: Flag, default: false, description: "Accepted, and without effect. The name of a removed or failed release can always be used again."}
  skip_crds: {is: Flag, default: false, description: Do not install the chart's C(crds) folders.}
  skip_schema_validation: {is: Flag, default: false, description: Do not check the values against the chart's schema.}
  history_max: {is: Count, description: "How many revisions to keep. By default 10, and V(0) keeps all."}
  insecure_skip_tls_verify: {is: Flag, default: false, aliases: [skip_tls_certs_check], description: Do not verify the certificate of the chart's repository.}
returns:
  status:
    description:
      - The latest revision, with C(name), C(namespace), C(revision), C(status), C(updated), C(chart) and C(app_version). Null if there is none.
      - If the task has C(register) or refers to C(_task), it also has C(release_values).
      - There a value is masked if the release stores it in a Secret, or its key names a credential. M(kube.api.helm_info) returns the real values.
    returned: always
    type: dict
  drift:
    description: The objects that had drifted, each with C(api_version), C(kind), C(namespace), C(name), C(missing) and C(fields).
    returned: unless the release is to be absent
    type: list
    elements: dict
  command: {description: "The command that changed the release, if any.", returned: always, type: str}
  stdout: {description: "Its output with sensitive values masked, if the task has C(register) or refers to C(_task).", returned: always, type: str}
  stderr: {description: Its warnings., returned: always, type: str}
  counts:
    description: How many objects were C(created), C(configured), C(recreated), C(deleted) and C(unchanged), or in a dry run would be. Hooks do not count.
    returned: on success
    type: dict
examples: |
  - name: Install a chart, or upgrade to it
    kube.api.helm:
      name: banner
      namespace: shop
      chart_ref: chart/
      values:
        text: Hello

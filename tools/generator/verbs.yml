---
# For each verb: its function in module_utils/_verbs, its option groups, and its words.
# {kind} is the kind with its article, {plural} its collection, and {subresource} a subresource.
#   always_changes  it is not idempotent, which the name of its example says
#   any_kind        it also has a module for custom objects, with these further groups and these options in its example.
#                   Its `options_added` dates the shared options that it got later than other modules did.

verbs:
  get:
    function: read.get
    groups: []
    summary: Get {path}
    description: Returns what the server says about itself at this path.
    returns: [resource]
    support: reads
  read:
    function: read.read
    groups: [result, name, read]
    summary: Read {subresource}{kind}
    any_kind: {groups: [subresource], example: {name: blue}}
    description: Fails if the object does not exist, unless O(missing_ok) is set.
    returns: [resource]
    support: reads
  log:
    function: pod_log.read_log
    groups: [result, name, container]
    summary: Read the log of {kind}
    description: Bytes that are not UTF-8 are replaced.
    returns: [content, lines]
    support: reads
  list:
    function: read.list_objects
    groups: [result, selection, list]
    summary: List {plural}
    any_kind: {groups: [all_namespaces, read], options_added: {missing_ok: 0.2.0}, example: {label_selector: tier=frontend}}
    description: Returns all pages, or with O(limit) just one.
    returns: [resources, resource_version, continue, events]
    support: reads
  create:
    function: create.create
    groups: &writing [result, name_or_metadata, own_kind, body, manager, wait, wait_timeout, log_lines]
    summary: Create {kind}
    any_kind: {groups: [], example: {name: blue, spec: {size: 3}}}
    description: Creates the object. If it exists and has what is asked for, nothing changes. If it differs, the task fails and writes nothing; M(kube.api.apply) creates or updates.
    returns: [resource]
  replace:
    function: replace.replace
    groups: *writing
    summary: Replace {kind}
    any_kind: {groups: [subresource], example: {name: blue, spec: {size: 4}}}
    description: Replaces the content. Metadata that the task does not name is kept, as are fields that the server or a controller assigned.
    returns: [resource]
  replace_subresource:
    function: replace.replace
    groups: *writing
    summary: Replace {subresource}{kind}
    description: Changes this part and nothing else. A task that does not give the part is refused.
    returns: [resource]
  patch:
    function: patch.patch
    groups: [result, name_or_metadata, own_kind, body, patch, wait, wait_timeout, log_lines]
    summary: Patch {subresource}{kind}
    any_kind: {groups: [subresource], example: {name: blue, spec: {size: 5}}}
    description: Changes only what the task gives.
    returns: [resource]
  delete:
    function: delete.delete
    groups: [result, name, delete, wait, wait_timeout, log_lines]
    summary: Delete {kind}
    any_kind: {groups: [], example: {name: blue}}
    description: An object that is absent, or already being deleted, is no change.
    returns: [resource]
  delete_collection:
    function: delete_collection.delete_collection
    groups: [result, selection, delete, delete_all, wait, wait_timeout, log_lines]
    summary: Delete {plural} by selector
    any_kind: {groups: [], example: {label_selector: tier=frontend}}
    description: Needs a selector with at least one term, or else O(delete_all).
    returns: [resources, counts]
  eviction:
    function: eviction.evict
    groups: *writing
    summary: Evict {kind}
    description: Deletes the pod if its disruption budget allows. If not, the task fails, or with O(wait) tries again until O(wait_timeout).
    returns: [resource]
  binding:
    function: submit.bind
    groups: &submitting [result, name_or_metadata, own_kind, body, manager]
    summary: Bind a Pod to a node
    description: A pod that is on that node already is no change. One on another node is an error.
    returns: [resource]
  token:
    function: submit.request_token
    groups: *submitting
    summary: Request a token for {kind}
    always_changes: true
    description: Each run makes a new token, and so reports a change. The token is in C(resource.status.token), so set C(no_log). A dry run asks for none.
    returns: [resource]
    support: predicts
  rollback:
    function: submit.roll_back
    groups: *submitting
    summary: Roll back {kind}
    always_changes: true
    description: Asks the Deployment to go back to a revision. Each run reports a change.
    returns: [resource]
    support: predicts
  review:
    function: submit.review
    groups: [result, own_kind, body, manager]
    summary: Submit {kind}
    description: Stores nothing, so it is never changed and also runs in check mode. The answer is in C(resource.status).
    returns: [resource]
    support: reads

# Each becomes a documentation fragment.
support:
  writes:
    check_mode: {support: full, description: Has the server check the write and predict its result without storing it.}
    diff_mode: {support: full, description: Shows what changes. Secret values are hidden.}
  reads:
    check_mode: {support: full, description: Runs as usual because it stores nothing.}
    diff_mode: {support: none, description: There is no change to show.}
  predicts:
    check_mode: {support: full, description: Reports a change without making it.}
    diff_mode: {support: none, description: There is no stored object to compare.}
  skips:
    check_mode: {support: partial, description: Changes nothing., details: What cannot be predicted is skipped.}
    diff_mode: {support: none, description: There is no stored object to compare.}

returns:
  resource: {description: The object as the server last showed it, returned: success, type: dict}
  resources: {description: "The objects, each with its kind and API version", returned: success, type: list, elements: dict}
  counts:
    version_added: 0.3.0
    description: How many objects were C(created), C(configured), C(recreated), C(deleted) and C(unchanged), or in a dry run would be.
    returned: always, for the objects that were reached
    type: dict
  resource_version: {description: The version of the collection, returned: when not watching, type: str}
  continue: {description: The token for the next page if there is one, returned: when not watching, type: str}
  events: {description: "The events, each with type and object", returned: when watching, type: list, elements: dict}
  content: {description: The log, returned: success, type: str}
  lines: {description: The log's lines, returned: success, type: list, elements: str}
  status: {description: "The code, reason and details", returned: when the server refuses, type: dict}

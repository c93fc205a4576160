---
function: request.request
summary: Call any path of the API server, or an application through its proxy
description:
  - Sends one HTTP request. Use it for what no other module does, such as a health check, or a call to a pod or Service through the proxy.
  - A write is sent as it is. It reports a change unless it is refused, and is skipped in a dry run.
  - An application's own reply is never retried, and a redirect is never followed.
support: skips
groups: [result]
options:
  method:
    is: Text
    default: GET
    choices: [GET, HEAD, OPTIONS, POST, PUT, PATCH, DELETE]
    description: The HTTP method.
  path:
    is: Text
    required: true
    description:
      - The path, which starts with a single slash and has no C(.) or C(..) segment.
      - The path of a write may not have an empty segment or end in a slash, because an empty variable could then turn one object into all of them.
      - A write to an application behind the proxy may end in a slash. For a DELETE, write that slash as C(%2F).
  query:
    is: Query
    description: The query parameters. A list repeats its parameter.
  body:
    is: Document
    description:
      - With a JSON or YAML content type, a mapping, a list, JSON or YAML text, or the path of a file. It is sent as JSON.
      - With a YAML content type, an application behind the proxy gets the text, or the file's text, as it is.
      - With V(application/x-www-form-urlencoded), a mapping is sent as a form, in which a list repeats its field.
      - With any type but V(application/json), C(+json) types and YAML, text is sent as it is, and is never the path of a file.
  content_type:
    is: Text
    description: The body's type. By default V(application/json), or for a PATCH V(application/merge-patch+json).
  headers:
    is: Mapping
    version_added: 0.3.0
    description:
      - More headers, by name. Their values are hidden in errors.
      - They cannot set C(Authorization), C(Host), impersonation or how the request is sent. For C(Content-Type), use O(content_type).
  status_code:
    is: Counts
    version_added: 0.3.0
    description:
      - The status codes that count as success, instead of all from 200 to 299.
      - If the API server cannot or will not pass a request on to an application, the task fails whatever is listed.
returns:
  status_code:
    description: The HTTP status.
    returned: when there was a reply, also on failure
    type: int
  resource:
    description: The reply, also that of an error.
    returned: when the reply is a JSON object
    type: dict
  content:
    description: The reply, also that of an error.
    returned: when the reply is any other text
    type: str
  json:
    version_added: 0.3.0
    description: The parsed reply.
    returned: when the reply is an application's JSON, or JSON that is not an object
    type: raw
  content_base64:
    version_added: 0.3.0
    description: The reply's exact bytes, in base64.
    returned: when the reply is not UTF-8
    type: str
  location:
    version_added: 0.3.0
    description: The reply's C(Location) header.
    returned: when there is one, as in a redirect
    type: str
examples: |
  - name: Check that the API server is healthy
    kube.api.request:
      path: /healthz
      query:
        verbose: true
    register: health

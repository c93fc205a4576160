"""What a module's documentation says about its object's fields, and where it links to."""

from tools.generator.model import Endpoint, Json, endpoints

REFERENCE = "https://kubernetes.io/docs/reference/generated/kubernetes-api"
REMOVALS = "https://kubernetes.io/docs/reference/using-api/deprecation-guide/"


def member_lines(endpoint: Endpoint, field: str) -> list[str]:
    members = endpoint.members.get(field, {})
    whose = "Each item's" if endpoint.fields[field].startswith("list") else "Its"
    required = [f"C({name.rstrip('*')}) ({_plural(sort)})" for name, sort in members.items() if name.endswith("*")]
    optional = [f"C({name}) ({_plural(sort)})" for name, sort in members.items() if not name.endswith("*")]
    excuse = " A patch may leave them out." if endpoint.verb == "patch" and whose == "Its" else ""
    return [
        *([f"{whose} required fields are {', '.join(required)}.{excuse}"] if required else []),
        *([f"{whose} optional fields are {', '.join(optional)}."] if optional else []),
    ]


def see_also(endpoint: Endpoint, successor: str) -> list[Json]:
    """The kind's page, the successor, and the other verbs for the whole object or for the same part."""
    if not endpoint.resource:
        return []
    siblings = [
        f"kube.api.{each.name}"
        for each in endpoints().values()
        if each.resource == endpoint.resource
        and each is not endpoint
        and (endpoint.subresource in ("", each.subresource) or not each.subresource)
    ]
    return [_reference(endpoint), *({"module": name} for name in filter(None, [successor, *siblings]))]


def _reference(endpoint: Endpoint) -> Json:
    # Kubernetes' site keeps the reference of recent releases only.
    if endpoint.is_only_a_puppet_task or not endpoint.resource:
        return {"name": "Removed APIs", "description": "What changed in each.", "link": REMOVALS}
    kind, group, version = endpoint.resource.kind, endpoint.resource.group, endpoint.api_version.rpartition("/")[2]
    anchor = f"{kind.lower()}-{version}-{group.replace('.', '-') or 'core'}"
    link = f"{REFERENCE}/v{endpoint.releases[-1]}/#{anchor}"
    return {"name": f"{kind} in the Kubernetes API reference", "description": "All its fields.", "link": link}


def _plural(sort: str) -> str:
    return f"{sort}s" if sort.startswith("list of") else sort

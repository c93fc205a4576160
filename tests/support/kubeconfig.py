import json

from tests.support.space import run

WHO_AM_I = "create_authentication_v1_self_subject_review"


def kubeconfig(server, cluster=None, user=None):
    entry = {"server": server.url, "certificate-authority": str(server.ca_file), **(cluster or {})}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": entry}],
        "users": [{"name": "u", "user": {"token": server.token} if user is None else user}],
    }


def save(path, config):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(config))
    return str(path)


def who(**connection):
    result = run(WHO_AM_I, **connection)
    assert not result.get("failed"), result["msg"]
    return result["resource"]["status"]["userInfo"]["username"]

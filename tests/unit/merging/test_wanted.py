import pytest

from ansible_collections.kube.api.plugins.module_utils._kinds.kinds import traits_of
from ansible_collections.kube.api.plugins.module_utils._merging.wanted import Extent, Wanted, extent_of
from tests.support.objects import config_map, manifest

LABELS = {"labels": {"a": "1"}}


@pytest.mark.parametrize(
    ("metadata", "content", "live", "extent"),
    [
        ({}, {}, config_map("a"), Extent.NAME),
        ({"namespace": "n", "uid": "1", "labels": None}, {}, config_map("a"), Extent.NAME),
        (LABELS, {}, config_map("a"), Extent.METADATA),
        (LABELS, {}, None, Extent.WHOLE),
        ({}, {"data": None}, config_map("a"), Extent.BLANK_CONTENT),
        ({}, {"data": {}}, config_map("a"), Extent.WHOLE),
    ],
)
def test_how_much_a_document_describes(metadata, content, live, extent):
    assert (
        extent_of(manifest("v1", "ConfigMap", "a", metadata, **content), None, live, traits_of("", "ConfigMap"))
        is extent
    )


def test_a_null_that_is_meant_is_content():
    emptied = manifest("v1", "ConfigMap", "a", data=None)
    assert extent_of(emptied, emptied, config_map("a"), traits_of("", "ConfigMap")) is Extent.WHOLE


@pytest.mark.parametrize(
    ("spec", "repeated"),
    [
        ({"containers": [{"env": [{"name": "A"}, {"name": "A"}]}]}, ["env A"]),
        ({"containers": [{"env": [{"name": "A"}]}, {"env": [{"name": "A"}]}]}, []),
        ({"ports": [{"port": 53}, {"port": 53, "protocol": "TCP"}]}, ["ports 53/TCP"]),
        ({"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}]}, []),
    ],
)
def test_repeated_keys_count_only_in_a_built_in_kind(spec, repeated):
    assert Wanted({"spec": spec}).repeated_keys == repeated
    assert Wanted({"spec": spec}, is_custom=True).repeated_keys == []

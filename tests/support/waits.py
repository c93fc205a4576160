"""What the tests of waiting share."""

import threading

from tests.support.objects import GADGET

DEPLOYMENT = {"api_version": "apps/v1", "kind": "Deployment", "name": "a"}
READY = {"conditions": [{"type": "Ready", "status": "True"}]}


def soon(action):
    threading.Timer(0.4, action).start()


def gadget(space, name="a", **metadata):
    space.add("gadgets", name, metadata, apiVersion=GADGET["api_version"], kind="Gadget")

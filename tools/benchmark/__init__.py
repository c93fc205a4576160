"""The same work through kube.api, kubernetes.core and kubectl, side by side against one real server."""

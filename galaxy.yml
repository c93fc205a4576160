---
namespace: kube
name: api
version: 0.3.0
readme: README.md
description: Modules for the operations on Kubernetes objects, for manifests and Helm charts, and for running kubernetes.core's roles
authors:
  - The kube.api contributors
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - infrastructure
  - k8s
  - kubernetes
# Galaxy insists on an address. This reserved one stands in until the project has a public home.
repository: https://example.invalid/kube.api
build_ignore:
  - ".*"
  - "*.tar.gz"
  - Makefile
  - pyproject.toml
  - tests
  - tools

---
version: 3
images:
  base_image:
    name: registry.fedoraproject.org/fedora:latest
dependencies:
  python_interpreter:
    package_system: python3.15
    python_path: /usr/bin/python3.15
  ansible_core:
    package_pip: ansible-core
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: archives/kube-api-0.3.0.tar.gz
        type: file
additional_build_files:
  - src: kube-api-0.3.0.tar.gz
    dest: archives

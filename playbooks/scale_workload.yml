---
# Survey variables: target_namespace, workload, replicas. Optional: kind, wait_timeout.
- name: Scale a workload
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Set its replicas, and wait for them
      kube.api.replace_custom_object:
        api_version: apps/v1
        kind: "{{ kind | default('Deployment', true) }}"
        namespace: "{{ target_namespace }}"
        name: "{{ workload }}"
        subresource: scale
        spec:
          replicas: "{{ replicas }}"
        wait: true
        wait_timeout: "{{ wait_timeout | default(omit) }}"

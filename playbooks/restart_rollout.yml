---
# Survey variables: target_namespace, workload. Optional: kind, wait_timeout.
- name: Restart a workload
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Replace its pods, and wait for the new ones
      kube.api.rollout:
        kind: "{{ kind | default('Deployment', true) }}"
        namespace: "{{ target_namespace }}"
        name: "{{ workload }}"
        action: restart
        wait: true
        wait_timeout: "{{ wait_timeout | default(omit) }}"

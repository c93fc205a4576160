---
# Survey variables: node. Optional: state (uncordoned ends the maintenance), delete_emptydir_data, force, wait_timeout.
- name: Drain a node for maintenance
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Cordon it and move its pods away
      kube.api.drain:
        name: "{{ node }}"
        state: "{{ state | default(omit, true) }}"
        ignore_daemonsets: true
        delete_emptydir_data: "{{ delete_emptydir_data | default(omit) }}"
        force: "{{ force | default(omit) }}"
        wait_timeout: "{{ wait_timeout | default(omit) }}"

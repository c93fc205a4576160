---
# Optional variables: dest (a collections folder; by default ./collections), state (absent undoes the switch).
- name: Send kubernetes.core's names to kube.api
  hosts: localhost
  connection: local
  become: false
  gather_facts: false
  vars:
    switch_state: "{{ state | default('present') }}"
    # As for ansible-galaxy, a relative path starts where the command was typed, and may end in ansible_collections.
    switch_dest: "{{ dest | default('collections') | string | expanduser | realpath | regex_replace('/ansible_collections$', '') }}"
    switch_folder: "{{ switch_dest }}/ansible_collections/kubernetes/core"
    switch_files: [MANIFEST.json, SWITCHED.md, meta/runtime.yml, plugins/action/lacking.py, plugins/module_utils/lacking.py]
    switch_found: "{{ switch_listing.files | map(attribute='path') | map('relpath', switch_folder) }}"
    switch_is_there: "{{ 'SWITCHED.md' in switch_found and switch_found is subset(switch_files) }}"
  tasks:
    - name: Check the variables
      ansible.builtin.assert:
        that:
          - switch_state in ['present', 'absent']
          - dest | default('collections') | default('', true) | trim != ''
        fail_msg: state must be present or absent, and dest must not be blank.
        quiet: true

    - name: Look for a kubernetes.core
      ansible.builtin.stat:
        path: "{{ switch_folder }}"
      register: switch_place

    - name: List its files
      ansible.builtin.find:
        paths: "{{ [switch_folder] if switch_place.stat.exists else [] }}"
        recurse: true
        follow: true
        hidden: true
        excludes: "*.pyc"
      register: switch_listing

    - name: Keep a real kubernetes.core
      ansible.builtin.fail:
        msg: >-
          {{ switch_folder }} holds files that the switch did not write, probably the real kubernetes.core.
          Remove it, and take it out of requirements.yml. Or give another dest, which comes earlier in the collections path.
      when: switch_state == 'present' and switch_found | length > 0 and not switch_is_there | bool

    - name: Write the redirects
      ansible.builtin.copy:
        src: switch/
        dest: "{{ switch_folder }}/"
        mode: "0644"
        directory_mode: "0755"
      when: switch_state == 'present'

    - name: Remove the redirects
      ansible.builtin.file:
        path: "{{ switch_folder }}"
        state: absent
      when: switch_state == 'absent' and switch_is_there | bool

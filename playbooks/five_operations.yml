---
# Survey variables: target_namespace, replicas, holder and revision. All are optional.
# It needs a StatefulSet db, a ReplicaSet web with no pods, and an APIService v1.demo.example.com.
- name: Five operations of the Puppet tasks, three of them at API versions that Kubernetes has removed
  hosts: localhost
  gather_facts: false
  vars:
    five_operations_namespace: "{{ target_namespace | default('default', true) }}"
  tasks:
    - name: Scale the StatefulSet
      kube.api.replace_apps_v1beta1_namespaced_stateful_set_scale:
        namespace: "{{ five_operations_namespace }}"
        name: db
        spec:
          replicas: "{{ replicas | default(3) }}"

    - name: Put a condition into the ReplicaSet's status
      kube.api.replace_extensions_v1beta1_namespaced_replica_set_status:
        namespace: "{{ five_operations_namespace }}"
        name: web
        status:
          replicas: 0
          observedGeneration: 1
          conditions:
            - type: Reviewed
              status: "True"

    - name: Set the priority of the APIService
      kube.api.replace_apiregistration_v1beta1_api_service:
        name: v1.demo.example.com
        spec:
          group: demo.example.com
          version: v1
          groupPriorityMinimum: 200
          versionPriority: 10

    - name: Replace the Lease
      kube.api.replace_coordination_v1_namespaced_lease:
        namespace: "{{ five_operations_namespace }}"
        name: nightly
        spec:
          holderIdentity: "{{ holder | default('runner-1', true) | string }}"
          leaseDurationSeconds: 60

    - name: Record a revision
      kube.api.create_apps_v1_namespaced_controller_revision:
        namespace: "{{ five_operations_namespace }}"
        name: "db-{{ revision | default(1, true) }}"
        revision: "{{ revision | default(1, true) }}"
        data:
          image: registry.example.com/db:1.0

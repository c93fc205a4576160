---
# Survey variables: team. Optional: team_group, cpu, memory, pods.
- name: Give a team a namespace with a quota, access and a service account
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply the team's objects
      kube.api.apply:
        namespace: "{{ team | string }}"
        definition:
          - apiVersion: v1
            kind: Namespace
            metadata:
              name: "{{ team | string }}"
          - apiVersion: v1
            kind: ResourceQuota
            metadata:
              name: team
            spec:
              hard:
                requests.cpu: "{{ cpu | default('4', true) }}"
                requests.memory: "{{ memory | default('8Gi', true) }}"
                pods: "{{ pods | default('20', true) }}"
          # Under a quota, a pod that requests nothing would be refused.
          - apiVersion: v1
            kind: LimitRange
            metadata:
              name: team
            spec:
              limits:
                - type: Container
                  defaultRequest:
                    cpu: 100m
                    memory: 128Mi
          - apiVersion: v1
            kind: ServiceAccount
            metadata:
              name: deployer
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata:
              name: team
            roleRef:
              apiGroup: rbac.authorization.k8s.io
              kind: ClusterRole
              name: edit
            subjects:
              - apiGroup: rbac.authorization.k8s.io
                kind: Group
                name: "{{ team_group | default(team, true) | string }}"
              - kind: ServiceAccount
                name: deployer
                namespace: "{{ team | string }}"

# What each release is asked to store. Each case has a namespace. The tests run its last task again, or else `repeat`.
# The tests then leave out every key, list item and object that is called "dropped".
objects: &objects
  - &config_map
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, labels: {kept: a, dropped: b}}
    data: {kept: a, dropped: b}
  - apiVersion: v1
    kind: Secret
    metadata: {name: login}
    data: {kept: YQ==, dropped: Yg==}
  - apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec:
      clusterIP: None
      ports: [{name: kept, port: 80}, {name: dropped, port: 81}]
  - &deployment
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 0
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
            - {name: kept, image: example.invalid/web:1, env: [{name: kept, value: a}, {name: dropped, value: b}]}
            - {name: dropped, image: example.invalid/sidecar:1}

cases:
  apply:
    since: 0.1.0
    tasks:
      - apply: {definition: *objects}
  string-data:
    since: 0.1.0
    tasks:
      - apply:
          definition: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {kept: a, dropped: b}}
  set:
    since: 0.1.0
    tasks:
      - apply:
          apply_set: shop
          definition:
            - *config_map
            - *deployment
            - &member {apiVersion: v1, kind: ConfigMap, metadata: {name: dropped}, data: {a: b}}
  large-set:
    since: 0.2.0
    tasks:
      - apply:
          apply_set: shop
          definition:
            - *config_map
            - *member
            - {<<: *member, metadata: {name: a-long-name-that-makes-the-record-too-large-for-plain-text-1}}
            - {<<: *member, metadata: {name: a-long-name-that-makes-the-record-too-large-for-plain-text-2}}
            - {<<: *member, metadata: {name: a-long-name-that-makes-the-record-too-large-for-plain-text-3}}
  takeover:
    since: 0.1.0
    kubectl_apply: *objects
    tasks:
      - apply: {definition: *objects, apply_set: shop}
  undo:
    since: 0.2.0
    tasks:
      - apply: {definition: *deployment, wait: true}
      - apply:
          wait: true
          definition:
            <<: *deployment
            spec:
              replicas: 0
              selector: {matchLabels: {app: web}}
              template:
                metadata: {labels: {app: web}}
                spec: {containers: [{name: kept, image: example.invalid/web:2}]}
      - rollout: {kind: Deployment, name: web, action: undo}
    repeat:
      apply: {definition: *deployment}
  config-map:
    since: 0.2.0
    tasks:
      - config_map: {name: settings, data: {kept: a, dropped: b}, labels: {kept: a, dropped: b}}
  secret:
    since: 0.2.0
    tasks:
      - secret: {name: login, data: {kept: a, dropped: b}, generate: [password]}
  k8s:
    since: 0.2.0
    tasks:
      - k8s: {definition: *objects}
  k8s-apply:
    since: 0.2.0
    tasks:
      - k8s: {definition: *objects, apply: true}
  k8s-takeover:
    since: 0.2.0
    kubectl_apply: *objects
    tasks:
      - k8s: {definition: *objects, apply: true}
  k8s-server-side:
    since: 0.2.0
    tasks:
      - k8s: {definition: *objects, apply: true, server_side_apply: {field_manager: shop}}

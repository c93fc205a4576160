---
function: k8s.manage.k8s_service
summary: Create, change or delete a Service
version_added: 0.2.0
description:
  - Makes a Service from the options, from a definition, or from both. Where both give a field, the option wins.
groups: [k8s_definition, k8s_writing]
options:
  state: {is: Text, default: present, choices: [present, absent], description: Whether the Service should exist.}
  name: {is: AnyText, required: true, description: The Service's name.}
  namespace: {is: AnyText, required: true, description: Its namespace.}
  type: {is: Text, choices: [NodePort, ClusterIP, LoadBalancer, ExternalName], description: How it is exposed.}
  ports: {is: Mappings, description: Its ports.}
  selector: {is: Mapping, description: The labels of its pods.}
returns:
  result: {description: The Service., returned: success, type: dict}
  method: {description: "V(create), V(update), V(replace), V(apply) or V(delete).", returned: success, type: str}
examples: |
  - name: Expose the web pods
    kube.api.k8s_service:
      namespace: shop
      name: web
      selector:
        app: web
      ports:
        - port: 80
          targetPort: 8080

# Traffic is not encrypted, so the ports are open only to pods, of any namespace, with the label collided-client=true.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: collided
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: collided
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              collided-client: "true"
      ports:
        - port: rpc
        - port: http

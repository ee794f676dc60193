# A cluster of three nodes. It needs Kubernetes 1.30, a PostgreSQL, and a Secret named collided with the keys token,
# read-token and postgres-url.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: collided
    includeTemplates: true
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml
images:
  - name: collided
    newTag: 1.1.0

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - fleet.yaml
images:
  - name: collided
    newTag: 1.1.0

apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: collided
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: collided

# An Agones fleet whose game servers each have a collided of their own at 127.0.0.1:7420. It needs Kubernetes 1.29.
# The container named game stands for yours.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: game
spec:
  replicas: 2
  template:
    spec:
      container: game
      ports:
        - {name: default, portPolicy: Dynamic, containerPort: 7654, protocol: UDP}
      template:
        spec:
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          initContainers:
            - name: collided
              image: collided
              # This makes it a sidecar: ready before the game starts, and stopped after the game has ended.
              restartPolicy: Always
              env:
                # Only this pod can reach loopback, so there is no token.
                - name: COLLIDED_LISTEN
                  value: 127.0.0.1:7420
                - name: COLLIDED_HTTP
                  value: 127.0.0.1:7421
                # With no CPU limit, it would start a thread for each of the machine's cores.
                - name: COLLIDED_THREADS
                  value: "1"
                - name: COLLIDED_BUSY_POLL
                  value: "0"
              # No CPU limit: a batch is a short burst that the game waits for.
              resources:
                requests: {cpu: 100m, memory: 256Mi}
                limits: {memory: 256Mi}
              # The kubelet cannot reach the pod's loopback. There is no liveness probe, as a restart loses the match.
              startupProbe:
                exec:
                  command: [collided, status]
                periodSeconds: 1
                timeoutSeconds: 2
                failureThreshold: 30
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          containers:
            - name: game
              image: game
              resources:
                requests: {cpu: 500m, memory: 512Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}

# A node keeps nothing on disk and needs no lasting name, so this is no StatefulSet.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: collided
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: collided
  minReadySeconds: 5
  strategy:
    # A new node is ready before an old one hands its worlds over.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      automountServiceAccountToken: false
      # These would be variables named COLLIDED_*, as the server's settings are.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 7420
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: collided
      containers:
        - name: collided
          image: collided
          ports:
            - {name: rpc, containerPort: 7420}
            - {name: http, containerPort: 7421}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: COLLIDED_ADVERTISE
              value: $(POD_IP):7420
            - name: COLLIDED_CLUSTER
              valueFrom:
                secretKeyRef: {name: collided, key: postgres-url}
            - name: COLLIDED_TOKEN_FILE
              value: /etc/collided/token
            - name: COLLIDED_READ_TOKEN_FILE
              value: /etc/collided/read-token
            # Polling would use up the CPU limit, and being throttled costs more than waking does.
            - name: COLLIDED_BUSY_POLL
              value: "0"
          # The server takes its threads and its memory limit from these.
          resources:
            requests: {cpu: 2, memory: 2Gi}
            limits: {cpu: 2, memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          # Not /readyz, which fails while PostgreSQL is away. A restart would then end matches that are doing well.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # Time for the Service to stop sending new clients here.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tokens, mountPath: /etc/collided, readOnly: true}
      volumes:
        - name: tokens
          secret:
            secretName: collided
            defaultMode: 0440
            items:
              - {key: token, path: token}
              - {key: read-token, path: read-token}

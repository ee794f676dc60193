# Where a client starts. From there it follows `moved` to the pod that holds its world.
apiVersion: v1
kind: Service
metadata:
  name: collided
spec:
  selector:
    app.kubernetes.io/name: collided
  ports:
    - {name: rpc, port: 7420, targetPort: rpc}
    - {name: http, port: 7421, targetPort: http}

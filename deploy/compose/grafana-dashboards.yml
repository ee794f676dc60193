apiVersion: 1
providers:
  - name: collided
    type: file
    options:
      path: /etc/grafana/dashboards

# A cluster of three nodes with its monitoring, on one machine:
#     ./make-secrets && docker compose build && docker compose up --wait
# Ports are published on ADDRESS, 127.0.0.1 by default. It is also where the nodes send clients, so it cannot be 0.0.0.0.
name: collided

x-node: &node
  image: collided:1.1.0
  pull_policy: never
  depends_on:
    postgres: {condition: service_healthy}
  secrets: [token, read-token]
  restart: unless-stopped
  stop_grace_period: 60s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 1g

x-settings: &settings
  COLLIDED_CLUSTER: postgresql://collided@postgres/collided
  PGPASSWORD: ${POSTGRES_PASSWORD:?run ./make-secrets first}
  COLLIDED_TOKEN_FILE: /run/secrets/token
  COLLIDED_READ_TOKEN_FILE: /run/secrets/read-token

services:
  node-1:
    <<: *node
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    environment:
      <<: *settings
      COLLIDED_ADVERTISE: ${ADDRESS:-127.0.0.1}:7420
    ports: ["${ADDRESS:-127.0.0.1}:7420:7420", "${ADDRESS:-127.0.0.1}:7421:7421"]

  node-2:
    <<: *node
    environment:
      <<: *settings
      COLLIDED_ADVERTISE: ${ADDRESS:-127.0.0.1}:7430
    ports: ["${ADDRESS:-127.0.0.1}:7430:7420", "${ADDRESS:-127.0.0.1}:7431:7421"]

  node-3:
    <<: *node
    environment:
      <<: *settings
      COLLIDED_ADVERTISE: ${ADDRESS:-127.0.0.1}:7440
    ports: ["${ADDRESS:-127.0.0.1}:7440:7420", "${ADDRESS:-127.0.0.1}:7441:7421"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: collided
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./make-secrets first}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new database answers on the Unix socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=collided]
      interval: 2s
      start_period: 60s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    secrets: [read-token]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    # It has no login, so it stays on loopback.
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run ./make-secrets first}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/collided.json
    volumes:
      - ./grafana-datasources.yml:/etc/grafana/provisioning/datasources/collided.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/collided.yml:ro
      - ../grafana/dashboard.json:/etc/grafana/dashboards/collided.json:ro
      - grafana:/var/lib/grafana
    ports: ["${ADDRESS:-127.0.0.1}:3000:3000"]
    restart: unless-stopped

secrets:
  token: {file: secrets/token}
  read-token: {file: secrets/read-token}

volumes:
  postgres:
  prometheus:
  grafana:

# Alerts for servers that are scraped under the job name "collided".
groups:
  - name: collided
    rules:
      - alert: CollidedAbsent
        expr: absent(up{job="collided"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus knows of no collided server.
          description: Check that the scrape job is named collided and finds its targets.

      - alert: CollidedDown
        expr: up{job="collided"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: It has stopped, cannot be reached, or refuses the token that Prometheus sends.

      - alert: CollidedNotReady
        expr: collided_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready."
          description: >-
            A node of a cluster has lost PostgreSQL, or a server is still loading its worlds. A restart would end the
            matches that it still serves.

      - alert: CollidedRestarting
        expr: resets(collided_uptime_seconds[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          description: Read its log. If it is being killed for its memory, set --max-memory below that limit.

      - alert: CollidedMemoryHigh
        expr: collided_memory_bytes / (collided_memory_limit_bytes > 0) > 0.75
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of --max-memory."
          description: At 87.5% it refuses new worlds. Add memory or nodes, or look for worlds without a ttl.

      - alert: CollidedOutOfMemory
        expr: increase(collided_errors_total{code="no_memory"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses requests for lack of memory."
          description: Drop worlds, or add memory or nodes.

      - alert: CollidedStorageFailing
        expr: increase(collided_disk_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store durable writes."
          description: The disk is full or failing, or PostgreSQL is. The log has the cause.

      # A takeover causes a few seconds of these, which is no reason to wake anyone.
      - alert: CollidedWorldsUnavailable
        expr: rate(collided_errors_total{code="unavailable"}[1m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps answering unavailable."
          description: Some worlds have no node that can answer for them. Check PostgreSQL and the other nodes.

      # 5 ms is a third of a tick at 60 Hz. On a server that is nearly idle, one level's import would be the percentile.
      - alert: CollidedSlowBatches
        expr: >-
          histogram_quantile(0.99, rate(collided_request_duration_seconds_bucket{method="batch"}[5m])) > 0.005
          and rate(collided_requests_total{method="batch"}[5m]) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One batch in a hundred on {{ $labels.instance }} takes over {{ $value | humanizeDuration }}."
          description: Look for CPU throttling, too many matches, or durable worlds that are written every tick.

      - alert: CollidedQueriesTimingOut
        expr: increase(collided_errors_total{code="timeout"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests to {{ $labels.instance }} keep timing out."
          description: A client sends more than fits in --query-timeout, or the server is starved of processor time.

      - alert: CollidedConnectionsRefused
        expr: increase(collided_connections_refused_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} turns connections away."
          description: It has reached --max-connections, its limit on open files, or --max-memory.

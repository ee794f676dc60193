# For `promtool test rules`. Server "a" has the fault, and the others have what only looks like it.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: no targets
    interval: 30s
    input_series:
      - {series: 'up{job="other", instance="b"}', values: 0x20}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="CollidedAbsent"}', value: 1}
  - name: down for long, and for one scrape
    interval: 30s
    input_series:
      - {series: 'up{job="collided", instance="a"}', values: 0x10}
      - {series: 'up{job="collided", instance="b"}', values: 1 1 1 1 0 1x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="CollidedDown", instance="a"}', value: 1}
  - name: not ready for long, and while starting
    interval: 30s
    input_series:
      - {series: 'up{job="collided", instance="z"}', values: 1x60}
      - {series: 'collided_ready{instance="a"}', values: 0x10}
      - {series: 'collided_ready{instance="b"}', values: 0 0 0 1x7}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="CollidedNotReady", instance="a"}', value: 1}
  - name: three restarts, and one
    interval: 30s
    input_series:
      - {series: 'up{job="collided", instance="z"}', values: 1x60}
      - {series: 'collided_uptime_seconds{instance="a"}', values: 90 5 35 5 35 5}
      - {series: 'collided_uptime_seconds{instance="b"}', values: 90 5+30x4}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="CollidedRestarting", instance="a"}', value: 1}
  - name: memory near the limit, below it, and without one
    interval: 30s
    input_series:
      - {series: 'up{job="collided", instance="z"}', values: 1x60}
      - {series: 'collided_memory_bytes{instance="a"}', values: 80x20}
      - {series: 'collided_memory_limit_bytes{instance="a"}', values: 100x20}
      - {series: 'collided_memory_bytes{instance="b"}', values: 70x20}
      - {series: 'collided_memory_limit_bytes{instance="b"}', values: 100x20}
      - {series: 'collided_memory_bytes{instance="c"}', values: 80x20}
      - {series: 'collided_memory_limit_bytes{instance="c"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="CollidedMemoryHigh", instance="a"}', value: 1}
  - name: new failures, and old ones
    interval: 30s
    input_series:
      - {series: 'up{job="collided", instance="z"}', values: 1x60}
      - {series: 'collided_errors_total{instance="a", code="no_memory"}', values: 0 0 1x20}
      - {series: 'collided_errors_total{instance="b", code="no_memory"}', values: 7x22}
      - {series: 'collided_disk_failures_total{instance="a"}', values: 0 0 1x20}
      - {series: 'collided_disk_failures_total{instance="b"}', values: 7x22}
      - {series: 'collided_connections_refused_total{instance="a"}', values: 0 0 1x20}
      - {series: 'collided_connections_refused_total{instance="b"}', values: 7x22}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="CollidedOutOfMemory", instance="a"}', value: 1}
          - {labels: '{alertname="CollidedStorageFailing", instance="a"}', value: 1}
          - {labels: '{alertname="CollidedConnectionsRefused", instance="a"}', value: 1}
      - expr: *firing
        eval_time: 10m
        exp_samples: []
  - name: lasting errors, a takeover, and errors of clients' own
    interval: 30s
    input_series:
      - {series: 'up{job="collided", instance="z"}', values: 1x60}
      - {series: 'collided_errors_total{instance="a", code="unavailable"}', values: 0+9x30}
      - {series: 'collided_errors_total{instance="a", code="timeout"}', values: 0+1x30}
      - {series: 'collided_errors_total{instance="b", code="unavailable"}', values: 0x6 900x23}
      - {series: 'collided_errors_total{instance="b", code="timeout"}', values: 0x6 1x23}
      - {series: 'collided_errors_total{instance="c", code="bad_request"}', values: 0+9x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="CollidedWorldsUnavailable", instance="a"}', value: 1}
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="CollidedWorldsUnavailable", instance="a"}', value: 1}
          - {labels: '{alertname="CollidedQueriesTimingOut", instance="a"}', value: 1}
  - name: slow batches, fast ones, and slow ones on an idle server
    interval: 30s
    input_series:
      - {series: 'up{job="collided", instance="z"}', values: 1x60}
      - {series: 'collided_request_duration_seconds_bucket{instance="a", method="batch", le="0.005"}', values: 0+900x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="a", method="batch", le="0.01"}', values: 0+1000x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="a", method="batch", le="+Inf"}', values: 0+1000x30}
      - {series: 'collided_requests_total{instance="a", method="batch"}', values: 0+1000x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="b", method="batch", le="0.005"}', values: 0+999x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="b", method="batch", le="0.01"}', values: 0+1000x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="b", method="batch", le="+Inf"}', values: 0+1000x30}
      - {series: 'collided_requests_total{instance="b", method="batch"}', values: 0+1000x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="c", method="batch", le="0.005"}', values: 0+0x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="c", method="batch", le="0.01"}', values: 0+1x30}
      - {series: 'collided_request_duration_seconds_bucket{instance="c", method="batch", le="+Inf"}', values: 0+1x30}
      - {series: 'collided_requests_total{instance="c", method="batch"}', values: 0+1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="CollidedSlowBatches", instance="a"}', value: 1}

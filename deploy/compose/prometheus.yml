global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [/etc/prometheus/alerts.yml]

scrape_configs:
  - job_name: collided
    authorization:
      credentials_file: /run/secrets/read-token
    static_configs:
      - targets: ["node-1:7421", "node-2:7421", "node-3:7421"]

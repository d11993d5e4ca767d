# harte-monitor's settings, each at its default. `harte` reads ./config.yaml, or the file named by
# --config or HARTE_CONFIG. The environment overrides the file: kafka.group_id is
# HARTE_KAFKA__GROUP_ID. Keep passwords and tokens there rather than here.

# Holds the SQLite file.
data_dir: ~/.harte

database:
  # postgresql://user:password@host:5432/harte. Empty: SQLite in data_dir.
  url:

redis:
  # redis://host:6379/0. Empty: the review queue is ordered by an SQL query.
  url:
  # Installations that share one Redis database need a prefix each.
  prefix: harte

kafka:
  # host:port of one or more brokers. `harte run --source` reads files instead.
  bootstrap_servers: []
  # All are consumed. `harte publish` writes to the first.
  topics: [news]
  # Workers of one group share the partitions. A new group starts at the oldest message.
  group_id: harte-monitor
  # How long the partitions of a killed worker wait for another.
  session_timeout_seconds: 15
  max_poll_interval_seconds: 300

model:
  # A folder made by `harte train`. Empty: the starter model.
  path:
  # fast: surely quiet text skips the network. full: the network reads everything.
  mode: fast
  # auto, cpu or cuda.
  device: auto
  # Cores for inference. Empty: all.
  threads:

batching:
  # A micro-batch closes at this many tokens (a character counts as one) ...
  max_tokens: 16384
  # ... or when its first message has waited this long.
  max_wait_ms: 50
  # Reading pauses while this many batches are being classified or stored.
  max_in_flight: 4

alerts:
  # Every alert is logged, and posted as JSON to this URL if one is set.
  webhook_url:
  webhook_timeout_seconds: 10
  # News read longer than this after it was published pages no one by itself.
  late_after_hours: 24
  # Late events leave in one digest, once none has been added for this long.
  digest_after_seconds: 60

http:
  # A worker serves the HTTP API on 127.0.0.1, except with --once.
  enabled: true
  # 0: any free port, which is logged.
  port: 8620

log:
  # debug, info, warning or error. Alerts are logged at any level.
  level: info
  # console or json.
  format: console

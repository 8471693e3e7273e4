# promtool test rules monitoring/alerts_test.yml
# Each alert is checked once while it must be quiet, and once when it must fire.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: only a dibs target counts
    interval: 1m
    input_series:
      - {series: 'up{job="dibs"}', values: 1 1 0x9}
      - {series: 'up{job="other"}', values: 0x9}
    alert_rule_test:
      - {alertname: DibsDown, eval_time: 2m}
      - alertname: DibsDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: page, job: dibs}
            exp_annotations: {summary: "dibs cannot be scraped."}

  - name: one missed scrape is not enough
    interval: 1m
    input_series:
      - {series: 'dibs_shard_up{shard="0"}', values: 1 0 1x9}
      - {series: 'dibs_shard_up{shard="1"}', values: 1 1 0x9}
    alert_rule_test:
      - {alertname: DibsShardDown, eval_time: 2m}
      - alertname: DibsShardDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: page, shard: "1"}
            exp_annotations: {summary: "Shard 1 is silent or out of service."}

  - name: a stuck shard is not blamed on the steward
    interval: 1m
    input_series:
      - {series: 'dibs_steward_up{instance="a"}', values: 0x9}
      - {series: 'dibs_partial{instance="a"}', values: 0x9}
      - {series: 'dibs_steward_up{instance="b"}', values: 0x9}
      - {series: 'dibs_partial{instance="b"}', values: 1x9}
    alert_rule_test:
      - {alertname: DibsStewardSilent, eval_time: 4m}
      - alertname: DibsStewardSilent
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations: {summary: "The steward does not answer, although every shard serves."}

  - name: a finding pages at once
    interval: 1m
    input_series:
      - {series: 'dibs_audit_findings{kind="duplicates"}', values: 0 0 2}
      - {series: 'dibs_audit_findings{kind="gaps"}', values: 0 0 0}
    alert_rule_test:
      - {alertname: DibsAuditFindings, eval_time: 1m}
      - alertname: DibsAuditFindings
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: page, kind: duplicates}
            exp_annotations: {summary: "The last audit found faults (duplicates: 2)."}

  - name: an old audit counts, and so does none
    interval: 1m
    input_series:
      - {series: 'dibs_audit_age_seconds{instance="a"}', values: 0+60x400}
      - {series: 'dibs_start_time_seconds{instance="b",version="1"}', values: 0x400}
      - {series: 'dibs_audit_age_seconds{instance="c"}', values: 300x400}
      - {series: 'dibs_start_time_seconds{instance="c",version="1"}', values: 0x400}
    alert_rule_test:
      - {alertname: DibsAuditOverdue, eval_time: 370m}
      - alertname: DibsAuditOverdue
        eval_time: 380m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations: {summary: "No audit has ended for six hours."}
          - exp_labels: {severity: ticket, instance: b, version: "1"}
            exp_annotations: {summary: "No audit has ended for six hours."}

  - name: an operator gets half an hour
    interval: 1m
    input_series:
      - {series: 'dibs_quarantines', values: 0 1x40}
    alert_rule_test:
      - {alertname: DibsQuarantine, eval_time: 30m}
      - alertname: DibsQuarantine
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "Names are quarantined, and cannot be read or changed."}

  - name: TRYAGAIN is expected while closed
    interval: 1m
    input_series:
      - {series: 'dibs_requests_total{instance="a",shard="0"}', values: 0+1000x20}
      - {series: 'dibs_failures_total{instance="a",shard="0"}', values: 0+20x20}
      - {series: 'dibs_requests_total{instance="a",shard="1"}', values: 0+1000x20}
      - {series: 'dibs_failures_total{instance="a",shard="1"}', values: 0+5x20}
      - {series: 'dibs_closed{instance="a"}', values: 0x20}
      - {series: 'dibs_requests_total{instance="b",shard="0"}', values: 0+1000x20}
      - {series: 'dibs_failures_total{instance="b",shard="0"}', values: 0+900x20}
      - {series: 'dibs_closed{instance="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: DibsRequestsFailing, eval_time: 5m}
      - alertname: DibsRequestsFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: page, instance: a, shard: "0"}
            exp_annotations: {summary: "Shard 0 fails over 1% of its requests."}

  - name: two slow requests in a hundred are too many
    interval: 1m
    input_series:
      - {series: 'dibs_request_duration_seconds_bucket{shard="0",le="0.001024"}', values: 0+980x20}
      - {series: 'dibs_request_duration_seconds_bucket{shard="0",le="0.131072"}', values: 0+980x20}
      - {series: 'dibs_request_duration_seconds_bucket{shard="0",le="0.262144"}', values: 0+1000x20}
      - {series: 'dibs_request_duration_seconds_bucket{shard="0",le="+Inf"}', values: 0+1000x20}
      - {series: 'dibs_request_duration_seconds_bucket{shard="1",le="0.001024"}', values: 0+995x20}
      - {series: 'dibs_request_duration_seconds_bucket{shard="1",le="0.131072"}', values: 0+995x20}
      - {series: 'dibs_request_duration_seconds_bucket{shard="1",le="0.262144"}', values: 0+1000x20}
      - {series: 'dibs_request_duration_seconds_bucket{shard="1",le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - {alertname: DibsSlow, eval_time: 10m}
      - alertname: DibsSlow
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, shard: "0"}
            exp_annotations: {summary: "Shard 0 has a p99 of over 100 ms."}

  - name: a journal write or a lasting chore
    interval: 1m
    input_series:
      - {series: 'dibs_journal_failures_total{shard="0"}', values: 0x4 1x9}
      - {series: 'dibs_chore_failing{shard="1"}', values: 0 1 0 0 1x9}
    alert_rule_test:
      - {alertname: DibsWritesFailing, eval_time: 4m}
      - alertname: DibsWritesFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: page, shard: "0"}
            exp_annotations: {summary: "Shard 0 cannot write to its disk."}
          - exp_labels: {severity: page, shard: "1"}
            exp_annotations: {summary: "Shard 1 cannot write to its disk."}

  - name: under a tenth, or too little to compact a shard
    interval: 1m
    input_series:
      - {series: 'dibs_disk_size_bytes{instance="a"}', values: 100x20}
      - {series: 'dibs_disk_free_bytes{instance="a"}', values: 5x20}
      - {series: 'dibs_stored_bytes{instance="a",shard="0"}', values: 1x20}
      - {series: 'dibs_disk_size_bytes{instance="b"}', values: 100x20}
      - {series: 'dibs_disk_free_bytes{instance="b"}', values: 30x20}
      - {series: 'dibs_stored_bytes{instance="b",shard="0"}', values: 40x20}
      - {series: 'dibs_disk_size_bytes{instance="c"}', values: 100x20}
      - {series: 'dibs_disk_free_bytes{instance="c"}', values: 30x20}
      - {series: 'dibs_stored_bytes{instance="c",shard="0"}', values: 20x20}
    alert_rule_test:
      - {alertname: DibsDiskFilling, eval_time: 9m}
      - alertname: DibsDiskFilling
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations: {summary: "The store's disk is running out of room."}
          - exp_labels: {severity: ticket, instance: b}
            exp_annotations: {summary: "The store's disk is running out of room."}

  - name: the usual pile of files is fine
    interval: 1m
    input_series:
      - {series: 'dibs_compaction_backlog_files{shard="0"}', values: 48x20}
      - {series: 'dibs_compaction_backlog_files{shard="1"}', values: 24x20}
    alert_rule_test:
      - {alertname: DibsCompactionBehind, eval_time: 14m}
      - alertname: DibsCompactionBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: ticket, shard: "0"}
            exp_annotations: {summary: "Shard 0 spills faster than it compacts."}

  - name: the whole budget may be used
    interval: 1m
    input_series:
      - {series: 'dibs_memory_resident_bytes', values: 100x9 101x20}
      - {series: 'dibs_memory_budget_bytes', values: 100x30}
    alert_rule_test:
      - {alertname: DibsOverMemory, eval_time: 19m}
      - alertname: DibsOverMemory
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "dibs uses more than its --memory."}

  - name: a stalled sweep
    interval: 1m
    input_series:
      - {series: 'dibs_oldest_unswept_seconds{shard="0"}', values: 0+60x20}
      - {series: 'dibs_oldest_unswept_seconds{shard="1"}', values: 5x20}
    alert_rule_test:
      - {alertname: DibsSweepBehind, eval_time: 15m}
      - alertname: DibsSweepBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: ticket, shard: "0"}
            exp_annotations: {summary: "Shard 0 is over ten minutes behind with its sweep."}

  - name: a busy shard always has some
    interval: 1m
    input_series:
      - {series: 'dibs_unfinished_sagas{shard="0"}', values: 2x15}
      - {series: 'dibs_unfinished_sagas{shard="1"}', values: 5 9 4 7 7 3 8 2 6 6 9 4 5}
    alert_rule_test:
      - {alertname: DibsSagasStuck, eval_time: 9m}
      - alertname: DibsSagasStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: ticket, shard: "0"}
            exp_annotations: {summary: "Shard 0 has sagas that do not end."}

  - name: many expiries are fine beside many confirmations
    interval: 1m
    input_series:
      - series: 'dibs_reservations_ended_total{instance="a",shard="0",how="expired"}'
        values: 0+100x60
      - series: 'dibs_reservations_ended_total{instance="a",shard="0",how="confirmed"}'
        values: 0+5x60
      - series: 'dibs_reservations_ended_total{instance="b",shard="0",how="expired"}'
        values: 0+100x60
      - series: 'dibs_reservations_ended_total{instance="b",shard="0",how="confirmed"}'
        values: 0+100x60
      - series: 'dibs_reservations_ended_total{instance="c",shard="0",how="expired"}'
        values: 0+1x60
      - series: 'dibs_reservations_ended_total{instance="c",shard="0",how="confirmed"}'
        values: 0+0x60
    alert_rule_test:
      - {alertname: DibsReservationsAbandoned, eval_time: 15m}
      - alertname: DibsReservationsAbandoned
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations: {summary: "Far more reservations expire than are confirmed."}

  - name: a rebalance of many moves is not stuck
    interval: 1m
    input_series:
      - {series: 'dibs_moving{instance="a"}', values: 1x70}
      - {series: 'dibs_map_epoch{instance="a"}', values: 7x70}
      - {series: 'dibs_moving{instance="b"}', values: 1x70}
      - {series: 'dibs_map_epoch{instance="b"}', values: 7+1x70}
    alert_rule_test:
      - {alertname: DibsMoveStuck, eval_time: 59m}
      - alertname: DibsMoveStuck
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations: {summary: "A move has been in one phase for over an hour."}

  - name: an import gets an hour
    interval: 1m
    input_series:
      - {series: 'dibs_closed', values: 0 1x70}
    alert_rule_test:
      - {alertname: DibsLeftClosed, eval_time: 60m}
      - alertname: DibsLeftClosed
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "The store or a namespace has been closed for an hour."}

  - name: one bad reading is let pass
    interval: 1m
    input_series:
      - {series: 'dibs_clock_held_leap_seconds', values: 0 900 0 900x9}
    alert_rule_test:
      - {alertname: DibsClockLeap, eval_time: 7m}
      - alertname: DibsClockLeap
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "The wall clock has leapt ahead, and dibs does not follow it."}

  - name: shards that see the same step count once
    interval: 1m
    input_series:
      - {series: 'dibs_clock_steps_back_total{shard="0"}', values: 0x9 1x9 4x9}
      - {series: 'dibs_clock_steps_back_total{shard="1"}', values: 0x9 1x9 4x9}
      - {series: 'dibs_clock_steps_back_total{shard="2"}', values: 0x9 1x9 4x9}
    alert_rule_test:
      - {alertname: DibsClockSteppingBack, eval_time: 19m}
      - alertname: DibsClockSteppingBack
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "The wall clock keeps stepping back."}

  - name: a year's warning
    interval: 1m
    input_series:
      - {series: 'dibs_id_epoch_left_seconds', values: 31536060-60x30}
    alert_rule_test:
      - {alertname: DibsIdsRunningOut, eval_time: 16m}
      - alertname: DibsIdsRunningOut
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "The IDs run out within a year."}

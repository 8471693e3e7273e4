# Prometheus alert rules for dibs. docs/monitoring.md says what to do about each.
# DibsDown expects the scrape job to be named "dibs".
groups:
  - name: dibs
    rules:
      - alert: DibsDown
        expr: up{job="dibs"} == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "dibs cannot be scraped."

      - alert: DibsShardDown
        expr: dibs_shard_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "Shard {{ $labels.shard }} is silent or out of service."

      - alert: DibsStewardSilent
        expr: dibs_steward_up == 0 unless dibs_partial == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The steward does not answer, although every shard serves."

      - alert: DibsAuditFindings
        expr: dibs_audit_findings > 0
        labels: {severity: page}
        annotations:
          summary: "The last audit found faults ({{ $labels.kind }}: {{ $value }})."

      - alert: DibsAuditOverdue
        expr: >-
          dibs_audit_age_seconds > 6 * 3600
          or (time() - dibs_start_time_seconds > 6 * 3600
          unless ignoring (version) dibs_audit_age_seconds)
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "No audit has ended for six hours."

      - alert: DibsQuarantine
        expr: dibs_quarantines > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "Names are quarantined, and cannot be read or changed."

      - alert: DibsRequestsFailing
        expr: >-
          rate(dibs_failures_total[5m]) / rate(dibs_requests_total[5m]) > 0.01
          unless ignoring (shard) dibs_closed == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Shard {{ $labels.shard }} fails over 1% of its requests."

      - alert: DibsSlow
        expr: histogram_quantile(0.99, rate(dibs_request_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Shard {{ $labels.shard }} has a p99 of over 100 ms."

      - alert: DibsWritesFailing
        expr: >-
          increase(dibs_journal_failures_total[10m]) > 0
          or min_over_time(dibs_chore_failing[2m]) == 1
        labels: {severity: page}
        annotations:
          summary: "Shard {{ $labels.shard }} cannot write to its disk."

      - alert: DibsDiskFilling
        expr: >-
          dibs_disk_free_bytes < 0.1 * dibs_disk_size_bytes
          or dibs_disk_free_bytes < max without (shard) (dibs_stored_bytes)
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The store's disk is running out of room."

      - alert: DibsCompactionBehind
        expr: dibs_compaction_backlog_files >= 40
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Shard {{ $labels.shard }} spills faster than it compacts."

      - alert: DibsOverMemory
        expr: dibs_memory_resident_bytes > dibs_memory_budget_bytes
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "dibs uses more than its --memory."

      - alert: DibsSweepBehind
        expr: dibs_oldest_unswept_seconds > 600
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Shard {{ $labels.shard }} is over ten minutes behind with its sweep."

      - alert: DibsSagasStuck
        expr: dibs_unfinished_sagas > 0 and changes(dibs_unfinished_sagas[10m]) == 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Shard {{ $labels.shard }} has sagas that do not end."

      - alert: DibsReservationsAbandoned
        expr: >-
          sum without (shard, how) (increase(dibs_reservations_ended_total{how="expired"}[1h]))
          > 100 + 4 * sum without (shard, how) (increase(dibs_reservations_ended_total{how="confirmed"}[1h]))
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Far more reservations expire than are confirmed."

      - alert: DibsMoveStuck
        expr: dibs_moving == 1 and changes(dibs_map_epoch[1h]) == 0
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "A move has been in one phase for over an hour."

      - alert: DibsLeftClosed
        expr: dibs_closed == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "The store or a namespace has been closed for an hour."

      - alert: DibsClockLeap
        expr: dibs_clock_held_leap_seconds > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The wall clock has leapt ahead, and dibs does not follow it."

      - alert: DibsClockSteppingBack
        expr: max without (shard) (increase(dibs_clock_steps_back_total[1h])) >= 3
        labels: {severity: ticket}
        annotations:
          summary: "The wall clock keeps stepping back."

      - alert: DibsIdsRunningOut
        expr: dibs_id_epoch_left_seconds < 365 * 86400
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "The IDs run out within a year."

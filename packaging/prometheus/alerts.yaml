groups:
  - name: stuckctl
    rules:
      - alert: StuckctlDiskAtRisk
        expr: stuckctl_disks_at_risk > 0
        # Every ordinary deletion of a PVC passes through this state for a moment.
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "A pending deletion will destroy {{ $value }} disk(s) when it finishes."
          description: Before you unblock the deletion, run `stuckctl diagnose` to see how to keep the disks.
      - alert: StuckctlObjectsStuck
        expr: stuckctl_stuck_objects > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} object(s) are stuck in Terminating: {{ $labels.code }}."
          description: "Run `stuckctl diagnose --cause {{ $labels.code }}`."
      - alert: StuckctlScanIncomplete
        expr: stuckctl_scan_complete == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Scans are failing or incomplete, so stuck objects may be missed.
          description: Check the monitor's log, or run `stuckctl diagnose`, to see which resources could not be read.
      - alert: StuckctlScanStale
        expr: time() - stuckctl_last_scan_timestamp_seconds > 3600 or absent(stuckctl_scan_complete)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No scan has finished for an hour.
          description: Check that the monitor or the scheduled scan is running and being scraped.

"""wavemm-report: a page of charts from the JSON lines of wavemm-bench."""

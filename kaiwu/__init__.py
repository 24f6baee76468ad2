import retrieval  # noqa: F401  It must turn telemetry off before any library loads.

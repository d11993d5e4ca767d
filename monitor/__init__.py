"""The harte-monitor service. `pipeline/worker.py` follows one message from source to alert."""

"""The worker process: its loop and its tasks."""

"""The worker process, in which the models run: its environment, its start and its end."""

"""The parts of speed.py. Each but `bench` and `clocks` has `run(bench)`."""

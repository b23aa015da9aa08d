"""The hardware and the libraries on which the networks run."""

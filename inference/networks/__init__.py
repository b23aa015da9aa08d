"""The networks, each written once as a torch module."""

"""Every option, declared once for the panel, the API and the command line."""

"""The buttons. Each checks, calls the API and reports."""

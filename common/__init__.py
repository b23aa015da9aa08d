"""Helpers for files and modules that every layer may use."""

"""Reads the database for commands, the dashboard and the Python API."""

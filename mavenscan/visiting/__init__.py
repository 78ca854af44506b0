"""Visits to the frontier's rows: claiming one, reading its pages and committing the result."""

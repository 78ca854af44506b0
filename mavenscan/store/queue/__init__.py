"""The work to do and who does it: the frontier, claims, gates, workers and jobs."""

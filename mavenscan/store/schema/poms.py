"""The POMs that were fetched, and the dependencies that they declare."""

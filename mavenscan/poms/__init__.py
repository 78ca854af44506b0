"""Fetches POMs, each only once, and resolves dependency trees from the stored ones."""

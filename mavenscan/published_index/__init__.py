"""Imports a repository's published index into the catalog."""

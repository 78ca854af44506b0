"""Follows: checking the components that a user relies on, and delivering their events."""

"""Reads POMs and builds their effective models, as Maven 3.9 does."""

"""The text index behind a search by words."""

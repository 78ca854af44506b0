"""Writes what visits, the published index and downloads have learnt."""

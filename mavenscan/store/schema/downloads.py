"""What downloads have learnt."""

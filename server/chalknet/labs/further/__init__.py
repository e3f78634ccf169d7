"""Further topics."""

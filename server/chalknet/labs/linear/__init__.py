"""Linear units."""

"""Principal components by Hebbian learning."""

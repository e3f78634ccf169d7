"""The sequences lab."""

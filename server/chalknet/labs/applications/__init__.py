"""The famous applications."""

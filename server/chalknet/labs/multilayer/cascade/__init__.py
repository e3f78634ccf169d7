"""The cascade-correlation lab."""

"""Watch the classical neural-network algorithms learn, step by step."""

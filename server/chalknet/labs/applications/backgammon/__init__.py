"""Backgammon: a network rates the legal moves, and learns to rate them better."""

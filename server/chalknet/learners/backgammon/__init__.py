"""Backgammon without the doubling cube, and a network that learns to play it."""

"""ALVINN: a network that steers a car from a camera image, and the world that it drives in."""

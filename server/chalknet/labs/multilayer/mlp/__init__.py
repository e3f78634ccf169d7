"""The multilayer perceptron: a network that can be rewired, slowed down and taken apart while it learns."""

"""The radial basis function network: local bumps, and a linear unit that weighs them."""

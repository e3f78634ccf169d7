"""ALVINN: a network learns to steer by watching, and to recover from views that are made up."""

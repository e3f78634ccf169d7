"""The mathematics: one algorithm a file. Knows nothing of pictures or the web."""

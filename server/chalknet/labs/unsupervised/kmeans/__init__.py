"""k-means: points choose their nearest center, and centers move to the mean of their points."""

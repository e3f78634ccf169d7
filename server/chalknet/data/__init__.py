"""Point sets: where they come from, and how they lie on the stage."""

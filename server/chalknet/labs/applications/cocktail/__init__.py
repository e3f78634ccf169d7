"""The cocktail party."""

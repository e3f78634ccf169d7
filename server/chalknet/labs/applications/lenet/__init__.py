"""The zip-code network of 1989, learning live."""

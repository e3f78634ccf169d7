"""One file a lab, in a folder per chapter."""

"""Who is watching, and what they may do."""

"""Steps, edits, rewind and pacing."""

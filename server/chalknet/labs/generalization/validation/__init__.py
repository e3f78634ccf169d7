"""The validation lab: choosing when to stop by points that never train."""

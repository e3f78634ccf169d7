"""The optimizers lab: eight ways down one network's error."""

"""The FastAPI app and its wire format."""

"""The zip-code reader of 1989, the networks that it is compared with, and the digits that it is shown."""

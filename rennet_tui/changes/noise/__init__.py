"""Decides which files' lines need not be sent to a model."""

"""Sentences and Markdown that the screen, the command line and posts share."""

"""The terminal interface: shows a review, and turns keys into commands."""

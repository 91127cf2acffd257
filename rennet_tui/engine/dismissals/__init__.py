"""Applies a dismissal in every review that meets its finding, and shares it with the team."""

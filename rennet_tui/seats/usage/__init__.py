"""Counts, estimates and prices tokens, and keeps to a budget."""

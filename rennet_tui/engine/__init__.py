"""Runs generations and rounds, and emits events."""

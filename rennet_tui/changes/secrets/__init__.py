"""Finds and masks credentials."""

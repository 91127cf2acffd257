"""Screens that open over the review. Each is imported when it is first needed."""

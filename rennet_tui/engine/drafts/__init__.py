"""Drafts a generation's boards with models, then verifies findings or gets a second opinion."""

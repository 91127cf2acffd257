"""Drafts a generation: which seats it needs, running them, and second looks."""

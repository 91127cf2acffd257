"""Rennet: code review in the terminal."""

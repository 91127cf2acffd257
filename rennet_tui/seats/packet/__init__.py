"""Lays out a diff as the text that seats are sent."""

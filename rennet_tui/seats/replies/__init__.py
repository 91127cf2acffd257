"""Reads and checks a seat's answer."""

"""A review, and the parts of one, as text, JSON, SARIF and tables."""

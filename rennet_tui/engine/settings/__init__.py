"""The user's settings, the team's, and where Rennet keeps its files."""

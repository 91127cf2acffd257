"""Everything that is particular to GitHub."""

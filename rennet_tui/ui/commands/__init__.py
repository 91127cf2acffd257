"""What the keys do: plain functions of the desk, by subject."""

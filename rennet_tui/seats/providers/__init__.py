"""The services and programs that run a seat, one module each, and what they share."""

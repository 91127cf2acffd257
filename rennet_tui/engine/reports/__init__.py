"""Reports on each new version of the code: what changed, and which asks that settled."""

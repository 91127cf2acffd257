"""Pull requests on screen: threads, checks, and the preview of a post."""

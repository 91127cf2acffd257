"""Opens pull requests, follows their threads and checks, and posts to them."""

"""What the keys of the review screen do: plain functions of the controller, by subject."""

"""Records a checkout's files before a worker runs, and compares or restores them afterwards."""

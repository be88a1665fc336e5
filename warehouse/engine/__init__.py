"""Runs the files of `sql/`: the session, the scripts, and the limits on threads and memory."""

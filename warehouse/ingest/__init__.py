"""Turns users' files and frames into stored events, items and users: read, stage, judge, store."""

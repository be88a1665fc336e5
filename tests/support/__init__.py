"""Helpers and plain reference implementations for the tests."""

"""Erasing a user from the warehouse and its models, and exporting what they hold about one."""

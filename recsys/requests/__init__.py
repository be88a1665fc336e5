"""What a caller asks for, and how that becomes tables. Nothing here knows about models."""

"""Reading what users supply: events, items, users, requests and lists of ids."""

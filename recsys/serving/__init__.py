"""A model that stays open and follows the warehouse, for Python calls and for HTTP."""

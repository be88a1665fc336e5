"""Everything relational, one relation to a file. A folder says how long its tables last."""

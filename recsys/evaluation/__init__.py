"""What tells how good lists are, and why: evaluations, comparisons, explanations and the report."""

"""The outside sources of research: which are on, how they fare, and what they gave."""

"""The rules that detect duplicates: whether two records are one person, company or deal.

Start at `identity`, which compares two records that share a key. `name_matching` compares names,
and `certain_matches` has the stricter rules for merging without asking.
"""

"""The screens, a module or folder each. Most export a `Page`, a `FEATURE`, or both.

`shell/pages.py` and `shell/features.py` list them. `record` and `lists` are the central ones.
"""

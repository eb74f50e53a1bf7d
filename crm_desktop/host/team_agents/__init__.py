"""Runs team agents, and drafts them with a model.

Start at `runner`. `permissions` checks each action against the manifest, `slack` sends posts, and
`builder` is the drafting conversation.
"""

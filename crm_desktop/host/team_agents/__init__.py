"""The host's side of team agents: the builder, bounded runs, and posting to Slack."""

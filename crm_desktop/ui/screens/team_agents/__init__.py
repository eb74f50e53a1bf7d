"""The page of team agents, and Slack's settings."""

"""Conversations with the agent: one per record, and one about the whole CRM."""

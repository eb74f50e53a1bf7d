"""Widgets and dialogs that several screens share. Unlike `kit`, they know about the CRM."""

"""Figures and charts about deals."""

"""Settings for web sources and field instructions, and the request log. See `feature.py`."""

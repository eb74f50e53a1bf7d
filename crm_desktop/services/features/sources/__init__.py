"""The web sources of research. Start with `settings`, which lists them and what each is sent."""

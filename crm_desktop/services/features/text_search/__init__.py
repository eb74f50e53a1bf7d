"""Finding mail, files and notes: by their words, by filters and by meaning."""

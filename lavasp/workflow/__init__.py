"""The whole job, from a config to files on disk."""

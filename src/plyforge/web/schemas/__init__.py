"""The bodies of requests and responses. Their docstrings are the text of /openapi.json."""

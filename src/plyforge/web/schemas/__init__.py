"""The bodies of requests and answers. Their docstrings are the text of /openapi.json."""

"""The HTTP API and the page of `plyforge serve`. The routes are public; these modules are not."""

"""The routes under /api/v1. They keep no state: a request carries its whole position."""

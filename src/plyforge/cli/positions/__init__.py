"""A POSITION on the command line: text, a file's path, or `-` for standard input."""

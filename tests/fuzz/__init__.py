"""What must hold for each parser on any bytes, as Hypothesis and atheris check."""

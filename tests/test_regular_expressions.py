import re
from pathlib import Path

import plyforge

TOKENS = re.compile(r"\\.|\(\?>|\(|\)(?:[*+?]|\{[\d,]+\})\+|\)")


def unsafe_repeats(line):
    opened = []
    for token in TOKENS.findall(line):
        if token[0] == "(":
            opened.append(token)
        elif token[0] == ")" and (opened.pop() if opened else "(") != "(?>" and token != ")":
            yield token


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Early releases of Python 3.11 keep what a failed repeat of any other group had consumed."""
    assert [*unsafe_repeats(r"(?:a(?>bc)*+\))++")] == [")++"]
    files = Path(plyforge.__file__).parent.rglob("*.py")
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    # Brackets in a character class open no group.
    assert [line for line in lines if any(unsafe_repeats(line.replace("[^()", "[^")))] == []

"""Finding the cells of a board in text, whatever is drawn or written around them."""

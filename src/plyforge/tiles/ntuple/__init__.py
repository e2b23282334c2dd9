"""N-tuple networks and the temporal-difference learning that trains them."""

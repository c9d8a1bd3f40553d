"""What runs around every request, and the processes that serve them."""

"""What several families use. A family imports this and the public API, and no other family."""

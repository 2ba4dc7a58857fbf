"""What a depth says of a whole sample: its median, regions and bag, and the best options."""

"""What surrounds the queue: its items and filters, deadlines, assignment and reservations."""

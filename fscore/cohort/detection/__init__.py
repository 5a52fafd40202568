"""What a table's values show about its patients and columns, before anything is learned."""

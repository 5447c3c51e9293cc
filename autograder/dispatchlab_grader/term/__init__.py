"""What a course remembers over a term: its people, and all that they have handed in."""

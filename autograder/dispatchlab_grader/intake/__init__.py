"""The first stage: whose work each handed-in file is, and for which assignment."""

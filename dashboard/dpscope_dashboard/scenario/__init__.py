"""What the user chose, and how links and files hold it."""

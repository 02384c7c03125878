"""The Talks page: views of the other pages, put in order and presented."""

"""This package holds what reading a web page needs besides its main content, its metadata and the walls."""

"""Each module speaks one existing client's format, and only translates to and from the native operations."""

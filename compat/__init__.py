"""The formats that existing clients speak. Each translates to and from the native operations, and no more."""

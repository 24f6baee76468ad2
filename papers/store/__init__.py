"""The store keeps records in the database, and groups them into works."""

"""From files, pages and typed text to drafts that the store can save."""

"""Text as every layer needs it, whether it came from a page or from a user's file."""

"""This package builds OAI-PMH request URLs, parses the responses, and turns Dublin Core into records."""

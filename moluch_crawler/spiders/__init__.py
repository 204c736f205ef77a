"""The spiders decide what to request, and list the checks that say whether a harvest is complete."""

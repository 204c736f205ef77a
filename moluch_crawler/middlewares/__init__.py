"""Downloader middlewares: polite, patient, and whole. `private` has a spider middleware too."""

"""Downloader middlewares: polite, patient, and whole."""

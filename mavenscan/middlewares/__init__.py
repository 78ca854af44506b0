"""Downloader middlewares. Each turns itself off for a spider that is not mavenscan's."""

"""Figures about a project's runs."""

"""Backups, the trash, health checks and the system status."""

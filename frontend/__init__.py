"""The pages that archivists use."""

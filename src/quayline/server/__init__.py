"""The supervisor process, which serves HTTP and owns the configuration."""

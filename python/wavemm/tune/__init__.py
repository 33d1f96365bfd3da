"""wavemm-tune: searches the library's plans, and stores those that beat the default."""

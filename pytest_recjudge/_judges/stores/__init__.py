"""Where answers are cached, and leases taken."""

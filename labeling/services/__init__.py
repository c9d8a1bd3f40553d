"""Every write. A service checks its rules, then stores in one short transaction."""

"""What each file is for: modules, roles, and what the build reaches."""

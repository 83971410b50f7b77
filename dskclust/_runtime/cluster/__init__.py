"""What only a distributed cluster needs: starting one, guarding it, and keeping rows at sites."""

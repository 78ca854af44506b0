"""Events, their consumers, and follows."""

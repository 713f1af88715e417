"""The scanner: files, then front ends, then facts, then the resolver, then reads."""

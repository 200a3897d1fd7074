"""Candidates for a query, representatives, and the neighbour graph."""

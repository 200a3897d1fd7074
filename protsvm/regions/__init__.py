"""Where in a protein each family lies: the cores of members, and the regions of queries."""

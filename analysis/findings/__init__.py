"""How the labels differ between groups: typed results, sentences, tables and figures."""

"""This internal package draws charts and maps, and writes HTML reports and layer styles."""

"""Charts, HTML reports and layer styles. Internal."""

"""This package tells what a plan is worth on a map: at once in `scoring`, and change by change in `incremental`."""

"""One algorithm a file. Each imports core inside `execute`, so that the plugin loads where a package is missing."""

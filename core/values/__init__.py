"""These internal types check themselves. They import no third-party package, so that the plugin always loads."""

"""Small inputs and independent reference implementations for the tests."""

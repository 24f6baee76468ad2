"""Fails any test that reaches beyond loopback."""

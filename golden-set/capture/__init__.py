"""Runs the programs and captures the evidence of their failures."""

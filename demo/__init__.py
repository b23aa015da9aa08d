"""The demo: a head, a line for it to speak, and a studio to film it in."""

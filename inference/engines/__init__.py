"""The three engines, and the stages that they share."""

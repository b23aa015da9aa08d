"""A face in a video, to ARKit weights and head rotation."""

"""From cameras and options to a canvas, a plan and pixels."""

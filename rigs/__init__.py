"""From a Performance to the values of a rig's controls, in numpy alone."""

"""Self and other: what in the picture is the robot, what moves by itself, and what has been done to the rig."""

"""Takes an aircraft over from its autopilot, sends it setpoints, and hands it back."""

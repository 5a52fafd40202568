"""What every request passes through, whatever its route: connections, bodies, limits, logs."""

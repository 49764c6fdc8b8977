"""MLflow. Jobs never import it: one process beside the driver copies what they write."""

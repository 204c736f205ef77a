"""Progress, health, feeds and the verdict on a run."""

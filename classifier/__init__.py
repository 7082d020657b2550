"""Video analysis in plain Python: usable without Django or Celery."""

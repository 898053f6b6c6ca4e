"""Runs slow work in worker processes and stores its results. Nothing here knows what a job computes.

To add a job, subclass `job.Job`. A `manager.JobManager` queues jobs in lanes (`lane.py`), and a lane hands them to
worker processes (`worker_process.py` is the parent's end, `worker.py` the child's).
"""

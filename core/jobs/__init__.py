"""Durable jobs: long work whose state is a database row, so that any worker can resume it after a crash.

A kind of job is a `models.Job` subclass, which is its row, and a `runs.JobRun` subclass, which does its work.
"""
